const quiz = document.getElementById("quiz");
const score = document.getElementById("score");

// A typed answer may differ in case, articles, spacing and the punctuation round its words.
function plain(text) {
  const words = text.normalize("NFKC").toLowerCase().split(/\s+/);
  const bare = words.map((word) => word.replace(/^["'“‘(]+|["'”’).,;:!?]+$/g, "").replace(/(?<=\d),(?=\d{3})/g, ""));
  return bare.filter((word) => bare.length === 1 || !["a", "an", "the"].includes(word)).join(" ").trim();
}

quiz.addEventListener("submit", (event) => {
  event.preventDefault();
  const items = [...quiz.querySelectorAll("li")];
  for (const item of items) {
    const typed = item.querySelector("input[type=text]");
    const chosen = item.querySelector("input:checked");
    const answer = item.dataset.answer;
    const right = typed ? typed.value.trim() !== "" && plain(typed.value) === plain(answer) : chosen?.value === answer;
    item.classList.toggle("right", right);
    item.querySelector(".verdict").textContent = right ? "Right:" : "The answer is:";
  }
  quiz.classList.add("checked");
  score.textContent = `${quiz.querySelectorAll(".right").length} of ${items.length} right`;
});

quiz.addEventListener("reset", () => quiz.classList.remove("checked"));
document.getElementById("print").addEventListener("click", () => window.print());
