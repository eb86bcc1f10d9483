// Filters and sorts the list of cases. It only moves rows, and writes nothing but a count.
(() => {
  const list = document.getElementById("list");
  if (!list) return;
  const filters = document.getElementById("filters");
  const controls = Object.fromEntries([...filters.children].map((each) => [each.name, each]));
  const rows = [...list.querySelectorAll(".case")];
  const texts = new Map();
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  const BATCH = 100;

  function textOf(row) {
    if (!texts.has(row)) texts.set(row, row.textContent.toLowerCase());
    return texts.get(row);
  }

  function matching() {
    const text = controls.text.value.trim().toLowerCase();
    let found = text ? rows.filter((row) => textOf(row).includes(text)) : [...rows];
    for (const name of ["status", "tags", "groups"]) {
      const wanted = controls[name]?.value;
      if (wanted) found = found.filter((row) => row.dataset[name]?.split(" ").includes(wanted));
    }
    if (controls.order.value === "place") found.sort((a, b) => a.dataset.place - b.dataset.place);
    if (controls.order.value === "name") {
      const names = new Map(found.map((row) => [row, row.querySelector("a").textContent]));
      found.sort((a, b) => byName(names.get(a), names.get(b)));
    }
    return found;
  }

  function show() {
    const found = matching();
    list.replaceChildren();
    for (let start = 0; start < found.length; start += BATCH) {
      const batch = document.createElement("div");
      batch.className = "batch";
      batch.append(...found.slice(start, start + BATCH));
      list.append(batch);
    }
    const count = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    document.getElementById("shown").textContent = found.length < rows.length ? count : "Case";
  }

  function showOnly(group) {
    for (const name of ["text", "status", "tags", "groups"]) {
      if (controls[name]) controls[name].value = name === "groups" ? group : "";
    }
    show();
  }

  function reveal(fragment) {
    const row = rows.find((each) => `#${each.id}` === fragment);
    if (!row) return;
    if (!row.isConnected) showOnly("");
    row.open = true;
    row.scrollIntoView();
  }

  filters.addEventListener("input", show);
  addEventListener("hashchange", () => reveal(location.hash));
  addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link?.dataset.group) {
      event.preventDefault();
      showOnly(link.dataset.group);
      filters.scrollIntoView();
    } else if (link) {
      reveal(link.getAttribute("href"));
    }
  });
  filters.hidden = false;
  reveal(location.hash);
})();
