// Paints layers of dots on a canvas. A layer has its dots, their colour, opacity and radius.

export function paintRound(context, layers) {
  for (const { dots, colour, opacity, radius } of layers) {
    Object.assign(context, { fillStyle: colour, globalAlpha: opacity });
    for (const { x, y } of dots) {
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
    }
  }
}

// For many small dots, setting the pixels is far quicker than a call for each. It replaces all that the canvas held.
export function paintSquare(context, layers) {
  const { width, height } = context.canvas;
  if (!layers.length || !width || !height) return;
  const image = context.createImageData(width, height);
  const [pixels, scale] = [image.data.fill(255), devicePixelRatio];
  for (const { dots, colour, opacity, radius } of layers) {
    const [{ r, g, b }, side] = [d3.rgb(colour), Math.round(2 * radius * scale)];
    for (const { x, y } of dots) {
      const left = Math.round(x * scale - side / 2), top = Math.round(y * scale - side / 2);
      const right = Math.min(width, left + side), bottom = Math.min(height, top + side);
      for (let row = Math.max(0, top); row < bottom; row++) {
        for (let at = 4 * (row * width + Math.max(0, left)); at < 4 * (row * width + right); at += 4) {
          pixels[at] += opacity * (r - pixels[at]);
          pixels[at + 1] += opacity * (g - pixels[at + 1]);
          pixels[at + 2] += opacity * (b - pixels[at + 2]);
        }
      }
    }
  }
  context.putImageData(image, 0, 0);
}
