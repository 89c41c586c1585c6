// Draws each figure.chart from what reports/render/web/history.c put into it. Revisions are evenly spaced,
// the charts of a page zoom together, and the address keeps the zoom.

const REVISIONS_AROUND_A_FINDING = 30;
const FLATTEST_PLOT = 0.02; // of its level, so that noise looks flat
const MOST_DOTS = 90;
const PIXELS_PER_TICK = 110;
const MARK_SIGNS = {
  slowdown: "▲", drift: "▲", small_slowdown: "△", moved: "↔", improvement: "▼",
  changed_output: "≠", restored: "↺", machine_change: "‖", baseline: "◆", toolchain: "‖",
};
const MARK_TONES = { improvement: "faster", baseline: "link", toolchain: "quiet" };
const SCALES = {
  count: [1, 1000, ["", " k", " M", " G", " T"]],
  seconds: [1e-9, 1000, [" ns", " µs", " ms", " s"]],
  bytes: [1, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]],
};

// The legend writes names as markup and sets style attributes, so the key below replaces it.
Dygraph.PLUGINS.splice(Dygraph.PLUGINS.indexOf(Dygraph.Plugins.Legend), 1);

// A finger scrolls the page, and a tap is a click.
const { touchstart, touchmove, touchend, ...interactionModel } = Dygraph.defaultInteractionModel;

function percent(fraction) {
  const text = Math.abs(fraction * 100).toFixed(2);
  return `${Number(text) === 0 ? "" : fraction > 0 ? "+" : "−"}${text}%`;
}

function figure(value, unit, digits = 3) {
  if (unit === "ratio") return percent(value - 1).replace(/\.?0+%/, "%");
  if (unit === "exponent") return `n^${value.toFixed(2)}`;
  if (unit === "fraction") return `${(value * 100).toFixed(1)}%`;
  if (value === 0) return "0";
  const [first, step, names] = SCALES[unit];
  const power = Math.floor(Math.log(Math.abs(value) / first) / Math.log(step) + 1e-9);
  const index = Math.min(Math.max(power, 0), names.length - 1);
  return Number((value / first / step ** index).toPrecision(digits)) + names[index];
}

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function link(page, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return document.documentElement.dataset.root + page + (given.size ? `?${given}` : "");
}

// A canvas cannot read the style sheet's variables.
function colour(name) {
  const probe = document.body.appendChild(element("i"));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

const short = (hash) => (/^[0-9a-f]{40,}$/.test(hash) ? hash.slice(0, 10) : hash);
const day = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 10);

class Chart {
  static all = [];

  constructor(frame) {
    const { chart, focus, since, ...series } = frame.dataset;
    Object.assign(this, JSON.parse(chart), { frame, series, since });
    this.last = this.revisions.length - 1;
    this.indexes = new Map(this.revisions.map(([hash], index) => [hash, index]));
    this.marks = this.marks
      .map((mark) => ({ ...mark, at: this.indexes.get(mark.hash), isFocus: `${mark.id}` === focus }))
      .filter((mark, i) => mark.at !== undefined && (i === 0 || !mark.isFocus))
      .sort((a, b) => b.isFocus - a.isFocus || (b.state === "open") - (a.state === "open"));
    this.hasFocus = this.marks[0]?.isFocus;
    this.chosen = this.hasFocus ? this.marks[0].at : this.last;
    this.tones = this.curves.map(({ name }, i) => (name === null ? "series-rest" : `series-${i % 7}`));
    this.draw();
    this.describe(this.chosen);
    this.part("button").addEventListener("click", () => this.zoomAll(0, this.last));
    this.part(".plot").addEventListener("keydown", (event) => this.press(event));
    Chart.all.push(this);
  }

  part(selector) {
    return this.frame.querySelector(selector);
  }

  // The options that show what the address asks for.
  frameWindow() {
    const query = new URLSearchParams(location.search);
    const reach = this.hasFocus ? REVISIONS_AROUND_A_FINDING : Infinity;
    const from = this.indexes.get(query.get("from")) ?? (this.indexes.get(this.since) ?? this.chosen) - reach;
    const to = this.indexes.get(query.get("to")) ?? this.chosen + reach;
    const [first, last] = [Math.max(Math.min(from, to), 0), Math.min(Math.max(from, to), this.last)];
    const margin = first === last ? 1 : (last - first) * 0.02;
    return {
      dateWindow: [first - margin, last + margin],
      valueRange: this.stacked ? [0, null] : this.heightOf(first, last),
      drawPoints: !this.stacked && last - first < MOST_DOTS,
    };
  }

  heightOf(first, last) {
    const shown = this.curves.flatMap(({ values }) => values.slice(first, last + 1));
    const known = shown.filter((value) => value !== null);
    const lowest = known.reduce((a, b) => Math.min(a, b), Infinity);
    const highest = known.reduce((a, b) => Math.max(a, b), -Infinity);
    const half = 0.62 * Math.max(highest - lowest, FLATTEST_PLOT * Math.abs(highest) || 1e-9);
    const middle = (lowest + highest) / 2;
    return [Math.max(middle - half, lowest < 0 ? -Infinity : 0), middle + half];
  }

  // Dygraphs stacks its last series lowest.
  inPlotOrder(list) {
    return this.stacked ? list.toReversed() : list;
  }

  paint() {
    this.palette = Object.fromEntries(
      ["slower", "faster", "link", "quiet"].map((name) => [name, colour(name)]),
    );
    return {
      colors: this.inPlotOrder(this.tones).map(colour),
      gridLineColor: colour("rule"),
      axisLineColor: colour("edge"),
    };
  }

  draw() {
    const curves = this.inPlotOrder(this.curves);
    const rows = this.revisions.map((_, at) => [at, ...curves.map(({ values }) => values[at])]);
    this.graph = new Dygraph(this.part(".canvas"), rows, {
      ...this.paint(),
      ...this.frameWindow(),
      interactionModel,
      labels: ["revision", ...curves.map((_, i) => `${i}`)],
      stackedGraph: Boolean(this.stacked),
      xAxisHeight: 32,
      fillAlpha: 0.8,
      strokeWidth: this.stacked ? 0.6 : 1.75,
      gridLineWidth: 1,
      pointSize: 2.5,
      highlightCircleSize: this.stacked ? 2.5 : 4.5,
      connectSeparatedPoints: true,
      axes: {
        x: { drawGrid: false, axisLabelWidth: 100, ticker: (...given) => this.ticks(...given) },
        y: {
          axisLabelWidth: 62,
          pixelsPerLabel: 30,
          axisLabelFormatter: (value) => figure(value, this.unit, 6),
        },
      },
      underlayCallback: (canvas, area, graph) => this.drawMarks(canvas, area, graph),
      highlightCallback: (_, at) => this.describe(at),
      clickCallback: (_, at) => location.assign(this.commitLink(at)),
      zoomCallback: (from, to) => this.zoomAll(Math.round(from), Math.round(to)),
    });
  }

  // Dates, and hashes where those do not tell the ticks apart. Dygraphs takes a label for markup.
  ticks(from, to, pixels) {
    const step = Math.ceil((to - from) / Math.max(pixels / PIXELS_PER_TICK, 1));
    const places = this.revisions
      .map((_, at) => at)
      .filter((at) => at >= from && at <= to && at % step === 0);
    const days = places.map((at) => this.revisions[at][2] && day(this.revisions[at][2]));
    const byDay = days.every(Boolean) && new Set(days).size === days.length;
    return places.map((at, i) => ({
      v: at,
      label: element("i", {}, [days[i], !byDay && short(this.revisions[at][0])].filter(Boolean).join("\n")).innerHTML,
    }));
  }

  // Where flags would overlap, the first in the order of the marks stays.
  drawMarks(canvas, area, graph) {
    const flags = [];
    for (const mark of this.marks) {
      const x = graph.toDomXCoord(mark.at);
      if (x < area.x || x > area.x + area.w) continue;
      const tone = MARK_TONES[mark.kind] ?? (mark.state === "noted" ? "quiet" : "slower");
      const sign = MARK_SIGNS[mark.kind] ?? "✕";
      const text = `${sign} ${mark.name ?? `#${mark.id}`}`;
      const width = 16 + 7 * text.length;
      const left = Math.min(Math.max(x - width / 2, area.x), area.x + area.w - width);
      const fits = flags.every((flag) => left >= flag.right || left + width <= flag.left);
      canvas.save();
      canvas.fillStyle = this.palette[tone];
      canvas.globalAlpha = 0.12;
      const before = Math.max(graph.toDomXCoord(this.indexes.get(this.since) ?? mark.at - 1), area.x);
      if (mark.isFocus) canvas.fillRect(before, area.y, x - before, area.h);
      canvas.globalAlpha = fits ? 0.55 : 0.4;
      canvas.fillRect(Math.round(x), area.y, 1, fits ? area.h : 6);
      canvas.restore();
      if (!fits) continue;
      const flag = element("a", {
        className: `flag ${tone} ${mark.state ?? ""} ${mark.isFocus ? "focus" : ""}`,
        href: mark.id ? link(`findings/${mark.id}`) : this.commitLink(mark.at),
        title: [mark.state, mark.kind.replace("_", " ")].join(" ").trim(),
      }, text);
      Object.assign(flag.style, { left: `${left}px`, width: `${width}px` });
      flags.push({ flag, left, right: left + width + 2 });
    }
    this.part(".marks").replaceChildren(...flags.sort((a, b) => a.left - b.left).map(({ flag }) => flag));
    const [from, to] = graph.xAxisRange();
    this.part("button").hidden = from <= 0 && to >= this.last;
  }

  commitLink(at) {
    const by = this.series.model && "pass";
    return link("commit", { rev: this.revisions[at][0], ...this.series, by });
  }

  valueAt({ values }, at) {
    return values[at] === null ? "" : figure(values[at], this.unit, this.stacked ? 3 : 4);
  }

  stepAt({ values }, at) {
    const before = values.slice(0, at).findLast((value) => value !== null);
    return before ? `${percent(values[at] / before - 1)} at` : "at";
  }

  describe(at) {
    this.chosen = at;
    const [hash, subject, committed] = this.revisions[at];
    this.part(".readout").replaceChildren(
      element("strong", { hidden: this.has_key }, this.valueAt(this.curves[0], at)),
      element("span", { hidden: this.has_key }, this.stepAt(this.curves[0], at)),
      element("a", { className: "hash", href: this.commitLink(at) }, short(hash)),
      element("span", { className: "cut" }, subject ?? ""),
      element("span", { className: "quiet wide" }, committed ? day(committed) : ""),
    );
    const entries = this.curves.map((curve, i) => {
      const href = this.stacked && curve.name && link("history", { ...this.series, pass: curve.name });
      const swatch = element("i");
      swatch.style.background = `var(--${this.tones[i]})`;
      const name = element("a", { className: "cut", ...(href && { href }) }, curve.name ?? "Everything else");
      return element("li", {}, swatch, name, element("span", {}, this.valueAt(curve, at)));
    });
    this.part(".key").replaceChildren(...this.inPlotOrder(entries));
  }

  zoomAll(from, to) {
    const ends = [Math.max(from, 0), Math.min(to, this.last)].map((at) => this.revisions[at]?.[0]);
    const address = new URL(location.href);
    const showsAll = from <= 0 && to >= this.last && !this.hasFocus;
    ["from", "to"].forEach((name, i) => {
      if (showsAll) address.searchParams.delete(name);
      else address.searchParams.set(name, ends[i]);
    });
    history.replaceState(null, "", address.search || location.pathname);
    for (const chart of Chart.all) chart.graph.updateOptions(chart.frameWindow());
  }

  choose(at) {
    const [from, to] = this.graph.xAxisRange();
    const half = Math.round((to - from) / 2.08);
    this.describe(Math.min(Math.max(at, 0), this.last));
    if (this.chosen < from || this.chosen > to) this.zoomAround(half);
    this.graph.setSelection(this.chosen);
  }

  zoomAround(reach) {
    const whole = Math.max(Math.round(reach), 1);
    this.zoomAll(this.chosen - whole, this.chosen + whole);
  }

  press(event) {
    const [from, to] = this.graph.xAxisRange();
    const action = {
      ArrowLeft: () => this.choose(this.chosen - 1),
      ArrowRight: () => this.choose(this.chosen + 1),
      Home: () => this.choose(0),
      End: () => this.choose(this.last),
      Enter: () => location.assign(this.commitLink(this.chosen)),
      "+": () => this.zoomAround((to - from) / 4),
      "-": () => this.zoomAround(to - from),
      0: () => this.zoomAll(0, this.last),
    }[event.key];
    if (!action || event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

function repaint() {
  for (const chart of Chart.all) chart.graph.updateOptions(chart.paint());
}

for (const frame of document.querySelectorAll("figure.chart")) new Chart(frame);
addEventListener("themechange", repaint);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
