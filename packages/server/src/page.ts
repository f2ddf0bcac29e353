import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Where the bundle puts the web app, seen from any of its chunks. */
export const BUNDLED_ASSETS = fileURLToPath(new URL("./web/", import.meta.url));

export const ASSET_TYPES = {
  "app.js": "text/javascript",
  "app.css": "text/css",
  "layout.js": "text/javascript",
} as const;

export async function readAsset(folder: string, name: keyof typeof ASSET_TYPES): Promise<string> {
  return readFile(join(folder, name), "utf8").catch((cause) => {
    throw new Error(`The web app is not in ${folder}. In a checkout, "npm run bundle" builds it.`, { cause });
  });
}

const ICON =
  "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16' fill='#5b5bd6'><circle cx='8' cy='3.5' r='3'/><circle cx='3.2' cy='12' r='3'/><circle cx='12.8' cy='12' r='3'/></svg>";

/** The document around the app, served or exported. Both arguments are markup. */
export const page = (head: string, scripts: string): string => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Troupe</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
${head}
</head>
<body>
<div id="app"></div>
${scripts}
</body>
</html>
`;
