/** Its contents are a text, or a list of texts and elements. A text is never read as HTML. */
export function element(tag, contents = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[contents].flat());
  return made;
}

export const byId = (id) => document.getElementById(id);
