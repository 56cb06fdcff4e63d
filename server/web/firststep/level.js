const QUIETEST_DB = -55;
const LOUDEST_DB = -12;

/** The loudness of some samples as a meter shows it, from 0 to 1. */
export function levelOf(samples, fullScale = 1) {
  const power =
    samples.reduce((sum, sample) => sum + (sample / fullScale) ** 2, 0) / samples.length;
  const share = (10 * Math.log10(power) - QUIETEST_DB) / (LOUDEST_DB - QUIETEST_DB);
  return Math.min(1, Math.max(0, share));
}
