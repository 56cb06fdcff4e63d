// A phone that goes to sleep takes the microphone with it.

let lock = null;

export function keepScreenOn(isWanted) {
  if (isWanted) {
    // Refused on a low battery, and then the screen simply sleeps.
    lock ??= navigator.wakeLock?.request("screen").catch(() => null);
  } else {
    lock?.then((held) => held?.release());
    lock = null;
  }
}

// The browser drops the lock whenever the page is hidden.
document.addEventListener("visibilitychange", () => {
  if (document.hidden || !lock) return;
  keepScreenOn(false);
  keepScreenOn(true);
});
