// Short labels for one name, without regard to the other names in the link.
import { type Component, printUnqualified } from "./components.ts";
import { createList } from "./itanium/nodes.ts";

/** A label shows its template arguments only if it then has at most this many characters. */
const MAX_LABEL_LENGTH = 70;
/** Limits a label that has an unmangled or a very long identifier. */
const MAX_IDENTIFIER_LENGTH = 200;

export function truncateLabel(text: string, maxLength = MAX_IDENTIFIER_LENGTH): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).toWellFormed()}…`;
}

/**
 * Selects the components to show: the outermost function or else the entity, its scope, and what is local to it.
 * Scopes shared with `launcher` are omitted, and so is a lambda's call operator.
 */
export function selectComponents(components: readonly Component[], launcher: readonly Component[] = []): Component[] {
  const functionIndex = components.findIndex(
    ({ parameters }, index) => parameters !== undefined || components[index + 1]?.isLambda,
  );
  const mainIndex = functionIndex < 0 ? components.length - 1 : functionIndex;
  const isScopeShared = components.slice(0, mainIndex).every(({ text }, index) => text === launcher[index]?.text);
  return components
    .slice(isScopeShared ? mainIndex : mainIndex - 1)
    .filter(({ text }, index, shown) => !(text === "operator()" && shown[index - 1]?.isLambda));
}

function joinComponents(components: readonly Component[], formatComponent: (component: Component) => string): string {
  const getSeparator = ({ isLambda }: Component, index: number): string => (index === 0 ? "" : isLambda ? " " : "::");
  return components.map((component, index) => getSeparator(component, index) + formatComponent(component)).join("");
}

/** Formats `components` without template arguments, as in `Grid::update lambda 2`. */
export function formatBareLabel(components: readonly Component[]): string {
  return truncateLabel(joinComponents(components, ({ text }) => text));
}

/** Returns undefined if the label is too long with its template arguments. */
export function formatLabelWithArguments(components: readonly Component[]): string | undefined {
  let isComplete = true;
  const label = joinComponents(components, ({ text, templateArguments }) => {
    const printed = templateArguments && printUnqualified(createList(templateArguments), MAX_LABEL_LENGTH);
    if (templateArguments && printed === undefined) isComplete = false;
    return printed === undefined ? text : `${text}<${printed}>`;
  });
  return isComplete && label.length <= MAX_LABEL_LENGTH ? label : undefined;
}
