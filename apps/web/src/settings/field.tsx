import type { ReactNode } from "react";

export type Option = [value: string, name: string];

interface Props {
  name: string;
  hint?: string;
  warning?: string;
  children: ReactNode;
}

export const Field = ({ name, hint, warning, children }: Props) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children
  <label className="field">
    <span>
      {name}
      {hint && <small>{hint}</small>}
      {warning && <small data-tone="person">{warning}</small>}
    </span>
    {children}
  </label>
);

export const options = (pairs: readonly Option[]) =>
  pairs.map(([value, name]) => (
    <option key={value} value={value}>
      {name}
    </option>
  ));
