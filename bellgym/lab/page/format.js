// Numbers as people read them. The server sends null for an infinite one.

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

export function powerOfTen(exponent) {
  const digits = [...String(Math.abs(exponent))].map((digit) => SUPERSCRIPTS[digit]).join("");
  return `10${exponent < 0 ? "⁻" : ""}${digits}`;
}

export function number(value, digits = 3) {
  if (value === null) return "−∞";
  const size = Math.abs(value);
  let text = String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
  if (size >= 1e6 || (size && size < 0.001)) {
    const [mantissa, exponent] = value.toExponential(digits > 2 ? 1 : 0).split("e");
    text = `${Number(mantissa)}×${powerOfTen(Number(exponent))}`;
  }
  return text.replace("-", "−");
}

export function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

export function compact(n) {
  return n.toLocaleString("en", { notation: "compact" });
}
