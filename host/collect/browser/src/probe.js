// Says whether `selector` matches. With `take`, it also serialises the document.
(selector, take, maxLength) => {
  let matches;
  try {
    matches = selector === null || document.querySelector(selector) !== null;
  } catch {
    return { state: "bad_selector" };
  }
  if (!location.protocol.startsWith("http")) return { state: "blank" };
  if (!take) return { state: "seen", matches };
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  const html = doctype + (document.documentElement?.outerHTML ?? "");
  if (html.length > maxLength) return { state: "too_large" };
  // JSON cannot carry half of a surrogate pair, which a script can leave by cutting a string.
  return { state: "taken", matches, html: html.toWellFormed() };
}
