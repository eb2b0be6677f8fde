// The colours of the pictures. No meaning rests on hue alone: each also has a shape or a dash.

export const colors = {
  ink: "#1c2536",
  muted: "#5b6678",
  line: "#dfe3ea",
  blank: "#f1f2f5",
  wall: "#364157",
  goal: "#f5b82e",
  mistake: "#b83206",
  loop: "#8a1f8f",
  wind: "#3f6fb5",
  sides: ["#3346c9", "#b3307a"],
};

// From light to dark, so that the order survives any colour blindness.
const RAMP = [
  [255, 251, 226],
  [219, 240, 205],
  [164, 219, 197],
  [118, 198, 205],
  [98, 172, 220],
];

/** The colour of a share from 0 to 1. */
export function ramp(share) {
  const place = Math.min(Math.max(share, 0), 1) * (RAMP.length - 1);
  const low = Math.min(Math.floor(place), RAMP.length - 2);
  const mixed = RAMP[low].map((x, i) => Math.round(x + (RAMP[low + 1][i] - x) * (place - low)));
  return `rgb(${mixed})`;
}
