// A preference as a control.

import { segmented } from "./controls.js";
import { quantity } from "./format.js";
import { t } from "./labels.js";
import { CHOICES, prefer, preference } from "./preferences.js";

const EXPLAINED = ["intensity", "check_ins"];

export function optionLabel(name, value) {
  if (name === "minutes") return quantity(value, "minute");
  if (name === "context") return String(value);
  return t(`options.${name}.${value}`);
}

export function optionControl(name, onChange) {
  const options = CHOICES[name].values.map((value) => [value, optionLabel(name, value)]);
  const describe = EXPLAINED.includes(name) ? (value) => t(`options.${name}.about.${value}`) : null;
  const choose = (value) => {
    prefer(name, value);
    onChange?.(value);
  };
  return segmented(t(`options.${name}.legend`), options, preference(name), choose, describe);
}
