/** False if the browser would not copy it. */
export async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain HTTP has no clipboard API, and a browser may refuse it. The old command still works.
    const fillClipboard = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fillClipboard);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fillClipboard);
    return isCopied;
  }
}
