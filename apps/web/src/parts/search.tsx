import { useEffect, useRef, useState } from "react";
import { Icon } from "./icon.tsx";

const PAUSE_MS = 200;

interface Props {
  label: string;
  value: string;
  /** Called when typing pauses. */
  onSearch(words: string): void;
}

export function Search({ label, value, onSearch }: Props) {
  const [typed, setTyped] = useState<string>();
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  if (typed === value) setTyped(undefined);
  function change(words: string) {
    setTyped(words);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => onSearch(words), PAUSE_MS);
  }
  return (
    <label className="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed ?? value}
        onChange={({ target }) => change(target.value)}
      />
    </label>
  );
}
