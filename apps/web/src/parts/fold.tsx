import { type ReactNode, useState } from "react";
import { Icon } from "./icon.tsx";

interface Props {
  /** Begin the line: a name in bold, and what it is about. */
  name?: string;
  subject?: string;
  summary?: ReactNode;
  /** How it is until a person opens or closes it. */
  open?: boolean;
  onToggle?(open: boolean): void;
  className?: string;
  children: ReactNode;
}

/** A line that opens to show more. What is closed is not rendered. */
export function Fold({ name, subject, summary, open: byDefault = false, onToggle, className = "", children }: Props) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? byDefault;
  function toggle() {
    setChosen(!open);
    onToggle?.(!open);
  }
  return (
    <div className={`fold ${className}`}>
      <button type="button" aria-expanded={open} onClick={toggle}>
        {name && <b>{name}</b>}
        {name && <span className="subject">{subject}</span>}
        {summary}
        <Icon name="right" />
      </button>
      {open && children}
    </div>
  );
}
