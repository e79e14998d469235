// Keeps the choice of light or dark. This runs before the page is drawn, so that it does not flash.

{
  const KEY = "lab-report-colours";
  const root = document.documentElement;
  /** @param {() => void} use */
  const withStorage = (use) => {
    try {
      use();
    } catch {
      // Where the browser allows no storage, the choice lasts until the page is left.
    }
  };
  withStorage(() => (root.style.colorScheme = localStorage.getItem(KEY) ?? ""));
  addEventListener("DOMContentLoaded", () => {
    const select = /** @type {HTMLSelectElement} */ (document.getElementById("scheme"));
    select.value = root.style.colorScheme;
    select.onchange = () => {
      root.style.colorScheme = select.value;
      withStorage(() => localStorage.setItem(KEY, select.value));
    };
  });
}
