const nodes = [...document.querySelectorAll("#tree g")];

document.getElementById("steps").addEventListener("input", (event) => {
  for (const node of nodes) node.style.display = +node.dataset.step > +event.target.value ? "none" : "";
});

for (const node of nodes) {
  node.addEventListener("pointerenter", () => {
    const path = [];
    for (let at = node; at; at = document.getElementById(at.dataset.parent)) path.unshift(at);
    for (const other of nodes) other.classList.toggle("pointed", path.includes(other));
    document.getElementById("path").textContent = path.map((step) => step.dataset.token).join("");
  });
}

const looks = [...document.querySelectorAll("#looks button")];

function showAttention(button) {
  const weights = button.dataset.weights.split(" ").map(Number);
  const most = Math.max(...weights);
  document.querySelectorAll("#source span").forEach((token, at) => {
    token.style.background = `rgba(37, 99, 235, ${(0.7 * weights[at]) / most})`;
    token.title = weights[at];
  });
  for (const other of looks) other.classList.toggle("pointed", other === button);
}

for (const button of looks) {
  for (const event of ["pointerenter", "focus"]) button.addEventListener(event, () => showAttention(button));
}
showAttention(looks[Math.floor(looks.length / 2)]);
