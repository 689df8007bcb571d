// Small copies of the widgets that component libraries ship.

export const form = (fields, more = "") =>
  `<form method="post" action="/pay" ${more}><button>Send</button>${fields}</form>`;

/** An attribute that makes an element post `body` to /pay when it is clicked. */
export const sending = (body) => `onclick="fetch('/pay', { method: 'POST', body: '${body}' })"`;

/** Its options come late, at the end of the body, and only a click on one sets the value. */
export const COMBOBOX = `${form(`<input role="combobox" aria-label="Country" aria-controls="list" aria-expanded="false" id="box">
  <input type="hidden" name="country" id="code">`)}<script>
  const countries = { SE: "Sweden", CH: "Switzerland", ES: "Spain" };
  let timer;
  box.oninput = () => {
    code.value = "";
    clearTimeout(timer);
    timer = setTimeout(() => {
      document.getElementById("list")?.remove();
      const list = Object.assign(document.createElement("ul"), { id: "list", role: "listbox" });
      for (const [key, name] of Object.entries(countries).filter(([, name]) => name.startsWith(box.value))) {
        const onclick = () => ((code.value = key), (box.value = name), list.remove());
        list.append(Object.assign(document.createElement("li"), { role: "option", textContent: name, onclick }));
      }
      document.body.append(list);
    }, 200);
  };</script>`;

/** Of 500 options, only the dozen in view exist. Choosing one posts its number. */
export const VIRTUAL_LIST = `<div role="combobox" tabindex="0" aria-label="Vendor" aria-expanded="false" id="box">None</div><script>
  box.onclick = () => {
    const list = Object.assign(document.createElement("div"), { role: "listbox" });
    list.style = "position:absolute;top:50px;left:20px;width:300px;height:300px;overflow:auto";
    const rows = list.appendChild(document.createElement("div"));
    rows.style = "height:15000px;position:relative";
    list.onscroll = () => {
      const first = Math.floor(list.scrollTop / 30);
      rows.replaceChildren(...Array.from({ length: Math.min(12, 500 - first) }, (_, index) => {
        const row = Object.assign(document.createElement("div"), { role: "option", textContent: "Vendor " + (first + index) });
        row.style = "position:absolute;width:100%;height:30px;top:" + (first + index) * 30 + "px";
        row.onclick = () => {
          fetch("/pay", { method: "POST", body: first + index });
          box.ariaExpanded = "false";
          box.textContent = row.textContent;
          list.remove();
        };
        return row;
      }));
    };
    document.body.append(list);
    box.ariaExpanded = "true";
    list.onscroll();
  };</script>`;
