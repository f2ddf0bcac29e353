// By now each character that providers refuse in a name is `_`: `functions.edit<|call|>` is `functions_edit__call__`.

/** The namespace under which a model's chat template lists tools. */
const NAMESPACE = /^_*(?:functions?|tool_call|tools?|default_api)_+/;
/** A control token and all that follows it. */
const TOKEN = /__(?:channel|constrain|message|call|end|im_end|tool_call|tool_sep|arg_key).*|_arg_key_.*|_+$/;
/** Kimi numbers its calls: `functions.edit:0`. */
const CALL_NUMBER = /_\d+$/;

/** The names that a model may have meant by `name`, the closest first. */
export function namesMeantBy(name: string): string[] {
  const bare = name.replace(TOKEN, "");
  const local = bare.replace(NAMESPACE, "");
  const names = [name, bare, local.replace(/^_+/, ""), ...(local === bare ? [] : [local.replace(CALL_NUMBER, "")])];
  return [...names, ...names.map((one) => one.toLowerCase())];
}
