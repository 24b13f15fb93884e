// Worked out here, as storing a third picture for each step would make the page half as large again.

const MARKER = [0xff, 0x2d, 0x6f];
/** Busy screens are stored lossily, which shifts colours by up to about this much. */
const NOISE = 24;

/** `after`, faded, with the pixels that changed in the marker's colour. */
export async function difference(before: Blob, after: Blob): Promise<Blob> {
  const [old, now] = await Promise.all([createImageBitmap(before), createImageBitmap(after)]);
  const canvas = new OffscreenCanvas(now.width, now.height);
  const context = canvas.getContext("2d", { willReadFrequently: true })!;
  const read = (picture: ImageBitmap) => {
    context.drawImage(picture, 0, 0);
    return context.getImageData(0, 0, now.width, now.height);
  };
  const [earlier, result] = [read(old).data, read(now)];
  const formats = await Promise.all([before, after].map((blob) => blob.slice(1, 4).text()));
  const noise = formats.every((format) => format === "PNG") ? 0 : NOISE;
  const pixels = result.data;
  for (let at = 0; at < pixels.length; at += 4) {
    const moved = (n: number) => Math.abs(pixels[n]! - earlier[n]!) > noise;
    if (moved(at) || moved(at + 1) || moved(at + 2)) {
      pixels.set(MARKER, at);
    } else {
      const grey = 0.3 * pixels[at]! + 0.59 * pixels[at + 1]! + 0.11 * pixels[at + 2]!;
      pixels.fill(0.4 * grey + 0.6 * 255, at, at + 3);
    }
  }
  context.putImageData(result, 0, 0);
  return canvas.convertToBlob();
}
