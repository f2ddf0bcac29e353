import { Image } from "@troupe/protocol";
import { useApp, type Words } from "../context.ts";
import { Button } from "../parts/button.tsx";

export const IMAGE_TYPES = Image.shape.mediaType.options;
const LARGEST_MB = 3.75;

export async function imageOf(file: File, t: Words): Promise<Image> {
  const mediaType = IMAGE_TYPES.find((type) => type === file.type);
  if (!mediaType || file.size > LARGEST_MB * 2 ** 20) throw new Error(t.compose.badImage(file.name, LARGEST_MB));
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
  return { type: "image", mediaType, base64: url.slice(url.indexOf(",") + 1) };
}

export function Images({ images = [], onRemove }: { images?: readonly Image[]; onRemove?(image: Image): void }) {
  const { t } = useApp();
  if (images.length === 0) return null;
  return (
    <div className="images">
      {images.map((image, index) => (
        <span key={index}>
          <img src={`data:${image.mediaType};base64,${image.base64}`} alt={t.compose.image(index + 1)} />
          {onRemove && <Button icon="close" label={t.compose.removeImage} onClick={() => onRemove(image)} />}
        </span>
      ))}
    </div>
  );
}
