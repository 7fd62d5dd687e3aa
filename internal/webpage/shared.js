const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function drawHeatmap(canvas, caption, matrix, labels, threshold = 0) {
  const size = matrix.length;
  const legend = size ? "Dark is alike" + (threshold ? ", red is below the threshold." : ", light is unlike.") : "There is nothing to compare.";
  canvas.hidden = !size;
  canvas.width = canvas.height = size;
  const pen = canvas.getContext("2d");
  matrix.forEach((row, y) => row.forEach((similarity, x) => {
    pen.fillStyle = similarity < threshold ? "hsl(4 75% 68%)" : `hsl(217 70% ${95 - 62 * similarity}%)`;
    pen.fillRect(x, y, 1, 1);
  }));
  caption.textContent = legend;
  canvas.onpointerleave = () => { caption.textContent = legend; };
  canvas.onpointermove = (event) => {
    const cell = (offset) => Math.max(0, Math.min(size - 1, Math.floor(offset / canvas.clientWidth * size)));
    const [x, y] = [cell(event.offsetX), cell(event.offsetY)];
    caption.textContent = `${labels[y]} and ${labels[x]}: ${matrix[y][x].toFixed(2)}`;
  };
}
