const data = JSON.parse(document.getElementById("data").textContent);

for (const place of document.querySelectorAll(".plot")) {
  const name = place.dataset.plot, { data: traces, layout } = data.figures[name];
  Plotly.newPlot(place, traces, layout, {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage", "resetScale2d"]],
    toImageButtonOptions: { format: "svg", filename: name },
  });
}

for (const button of document.querySelectorAll(".sortable th button")) {
  button.onclick = () => {
    const head = button.parentElement, body = head.closest("table").tBodies[0];
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    const compare = (one, other) => {
      if (!("value" in one.dataset)) return sign * one.textContent.localeCompare(other.textContent, "en", { numeric: true });
      const [a, b] = [one, other].map((cell) => Number(cell.dataset.value));
      return isNaN(a) - isNaN(b) || sign * ((a > b) - (a < b));
    };
    body.append(...[...body.rows].sort((one, other) => compare(one.cells[head.cellIndex], other.cells[head.cellIndex])));
    for (const cell of head.parentElement.cells) cell.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
  };
}

// Balls and sticks, painted from the back. A plain canvas also works where WebGL does not.
const viewer = document.getElementById("viewer"), canvas = viewer.querySelector("canvas"), pen = canvas.getContext("2d");
let shown, turn, zoom;

function paint() {
  const extent = Math.max(...shown.positions.map((position) => Math.hypot(...position))) + 0.8;
  const scale = (zoom * canvas.height) / 2 / extent;
  const points = shown.positions.map(([x, y, z]) => turn.transformPoint({ x, y, z }));
  const place = (point) => [canvas.width / 2 + scale * point.x, canvas.height / 2 - scale * point.y];
  const size = (at) => 0.14 + 0.24 * shown.radii[at];
  const stick = (dashed) => ([i, j]) => {
    const [one, other] = [points[i], points[j]], length = Math.hypot(one.x - other.x, one.y - other.y, one.z - other.z);
    const along = (share) => place({ x: one.x + share * (other.x - one.x), y: one.y + share * (other.y - one.y) });
    return [(one.z + other.z) / 2, () => {
      pen.setLineDash(dashed ? [0.1 * scale, 0.08 * scale] : []);
      Object.assign(pen, { lineWidth: (dashed ? 0.05 : 0.12) * scale, strokeStyle: dashed ? "#c8590a" : "#7a828c" });
      pen.beginPath();
      pen.moveTo(...along(size(i) / length));
      pen.lineTo(...along(1 - size(j) / length));
      pen.stroke();
    }];
  };
  const ball = (point, at) => [point.z, () => {
    pen.setLineDash([]);
    Object.assign(pen, { lineWidth: 2, strokeStyle: "#22272e", fillStyle: shown.colours[at] });
    pen.beginPath();
    pen.arc(...place(point), size(at) * scale, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    Object.assign(pen, { fillStyle: "white", font: `600 ${0.3 * scale}px sans-serif`, textAlign: "center", textBaseline: "middle" });
    if (!["C", "H"].includes(shown.symbols[at])) for (const how of ["strokeText", "fillText"]) pen[how](shown.symbols[at], ...place(point));
  }];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const parts = [...shown.bonds.map(stick(false)), ...shown.partial.map(stick(true)), ...points.map(ball)];
  for (const [, draw] of parts.sort((one, other) => one[0] - other[0])) draw();
}

function rotate(right, down) {
  turn = new DOMMatrix().rotate(down, right, 0).multiply(turn);
  paint();
}

for (const button of document.querySelectorAll(".view")) {
  button.onclick = () => {
    [shown, turn, zoom] = [data.structures[button.dataset.structure], new DOMMatrix(), 1];
    viewer.querySelector("strong").textContent = shown.title;
    viewer.showModal();
    canvas.focus();
    rotate(25, -55);
  };
}
canvas.onpointermove = (event) => event.buttons && rotate(event.movementX / 2, event.movementY / 2);
canvas.onkeydown = ({ key }) => rotate({ ArrowLeft: -10, ArrowRight: 10 }[key] ?? 0, { ArrowUp: -10, ArrowDown: 10 }[key] ?? 0);
canvas.onwheel = (event) => {
  event.preventDefault();
  zoom = Math.min(Math.max(zoom * 0.999 ** event.deltaY, 0.5), 5);
  paint();
};
