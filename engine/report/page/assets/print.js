// A print holds every item that matches, unfolded, and says what the controls were set to.

function describeControls() {
  const choice = (control) => control.selectedOptions[0].text.replace(/ \([\d,]+\)$/, "");
  const applied = [
    search.value.trim() && `the search “${search.value.trim()}”`,
    band.value && `the filter “${choice(band)}”`,
    ...filters.map((each) => each.value && `the filter “${each.labels[0].firstChild.textContent}: ${choice(each)}”`),
  ].filter(Boolean);
  const listed = applied.length ? `Only what matches ${applied.join(" and ")} is listed. The figures above cover all. ` : "";
  return `${listed}Sorted by: ${sort.selectedOptions[0].text}.`;
}

addEventListener("beforeprint", () => {
  const place = currentPlace();
  show({ start: 0, end: Infinity });
  layOutAll();
  const closed = document.querySelectorAll("details:not([open])");
  closed.forEach((details) => (details.open = true));
  Object.assign(byId("applied"), { textContent: describeControls(), hidden: false });
  const putBack = () => {
    closed.forEach((details) => (details.open = false));
    byId("applied").hidden = true;
    restore(place);
  };
  addEventListener("afterprint", putBack, { once: true });
});
