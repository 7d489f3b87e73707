// One page with no script and no outside resource. All that comes from a model is Escaped.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "darter/diff.h"
#include "diff/report/wording.h"

namespace darter::diff {
namespace {

constexpr std::string_view kHead = R"html(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>darter diff</title>
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff; max-width: 960px;
  margin: 24px auto; padding: 0 16px; overflow-wrap: anywhere }
h1 { font-size: 20px; margin: 0 0 12px } h2 { font-size: 16px; margin: 24px 0 6px }
.verdict { padding: 10px 14px; font-size: 15px; border-left: 4px solid #1a7f37; background: #dafbe1 }
.verdict.wrong { border-color: #c4320a; background: #fff1eb }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: 3px 12px 3px 0; border-bottom: 1px solid #d8dee4 }
th, .figure { white-space: nowrap } small, figcaption { color: #59636e }
.maps { display: flex; flex-wrap: wrap; gap: 24px } figure { margin: 0; flex: 0 1 460px }
svg { display: block; max-width: 100% } svg text { font-size: 11px; fill: #59636e }
</style>
)html";

std::string Outputs(const Report& report) {
  std::string html = "<h2>Outputs</h2><table><tr><th>Pass<th>Output<th>Difference\n";
  for (const Pass& pass : report.passes) {
    for (const OutputDifference& output : pass.outputs) {
      html += fmt::format("<tr><td class=figure>{}<td>{} <small>{}</small><td>{}", pass.name,
                          Escaped(output.name), output.type, Escaped(Summary(output.difference)));
      if (!output.difference.examples.empty()) {
        html += "<br><small>" + Escaped(Summary(output.difference.examples[0])) + "</small>";
      }
    }
  }
  return html + "</table>\n";
}

// Noise over signal in decibels, so that worse is higher. Exact layers lie on the axis.
class Plot {
 public:
  explicit Plot(const std::vector<Layer>& layers) : layers_(layers) {
    for (const Layer& layer : layers) {
      for (const double snr : {layer.added.snr_db(), layer.total.snr_db()}) {
        if (std::isfinite(snr)) best_ = std::clamp(20 * std::ceil(snr / 20 + 0.25), best_, 200.0);
      }
    }
  }

  std::string Draw() const {
    std::string svg = "<svg viewBox='0 0 960 240' role=img aria-label='Error by layer'>";
    for (int snr = 0; snr <= best_; snr += 20) {
      svg += fmt::format(
          "<path d='M{} {:.1f}H960' stroke='#d8dee4'/>"
          "<text x={} y={:.1f} text-anchor=end>{}</text>",
          kLeft, Y(snr), kLeft - 6, Y(snr) + 4, snr < best_ ? fmt::format("{} dB", snr) : "exact");
    }
    const double width = (960.0 - kLeft) / static_cast<double>(layers_.size());
    std::string line;
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      const double x = kLeft + width * static_cast<double>(i);
      const double y = Y(layer.added);
      svg += fmt::format(
          "<rect x={:.2f} y={:.1f} width={:.2f} height={:.1f} fill='{}'><title>{}: "
          "{}</title></rect>\n",
          x + 0.1 * width, y, 0.8 * width, kBottom - y,
          layer.added.agrees() ? "#afb8c1" : "#e8590c", Escaped(Named(layer)),
          Escaped(Summary(layer.added)));
      line += fmt::format("{:.1f},{:.1f} ", x + width / 2, Y(layer.total));
      if (i % (1 + layers_.size() / 20) == 0) {
        svg += fmt::format("<text x={:.1f} y={} text-anchor=middle>{}</text>", x + width / 2,
                           kBottom + 16, layer.node);
      }
    }
    return svg + "<polyline fill=none stroke='#0969da' stroke-width=2 points='" + line +
           "'/></svg>";
  }

 private:
  static constexpr int kLeft = 52;
  static constexpr int kTop = 10;
  static constexpr int kBottom = 218;

  double Y(double snr) const {
    return kTop + (kBottom - kTop) * (snr > 0 ? std::min(snr / best_, 1.0) : 0);
  }
  double Y(const Difference& difference) const {
    return !difference.agrees() && difference.error_squared == 0 ? kTop : Y(difference.snr_db());
  }

  const std::vector<Layer>& layers_;
  double best_ = 40;
};

std::string Heat(std::string_view role, const Layer& layer) {
  const HeatMap& map = layer.heat;
  if (map.cells.empty()) return {};
  double peak = 0;
  for (const double cell : map.cells) peak = std::isfinite(cell) ? std::max(peak, cell) : peak;
  std::string html = fmt::format(
      "<figure><svg viewBox='0 0 {0} {1}' preserveAspectRatio=none shape-rendering=crispEdges "
      "width={2} height={3} role=img aria-label='Heat map'><rect width={0} height={1} "
      "fill='#eef1f4'/>",
      map.columns, map.rows, map.rows == 1 ? 440 : 240, map.rows == 1 ? 40 : 240);
  for (int i = 0; i < std::ssize(map.cells); ++i) {
    const double cell = map.cells[i];
    if (cell == 0) continue;
    html += fmt::format(
        "<rect x={} y={} width=1 height=1 fill='{}'/>", i % map.columns, i / map.columns,
        std::isfinite(cell) ? fmt::format("hsl(20 90% {:.0f}%)", 92 - 52 * cell / peak) : "#000");
  }
  const auto along = [](int axis, std::string_view way) {
    return axis < 0 ? "" : fmt::format(", axis {} {}", axis, way);
  };
  return html + fmt::format(
                    "</svg><figcaption><b>{}: {}</b><br>{}{}{}. Darkest is {:.3g}{}.</figcaption>"
                    "</figure>\n",
                    role, Escaped(Named(layer)), map.shape.span(), along(map.row_axis, "down"),
                    along(map.column_axis, "across"), peak,
                    layer.added.nans + layer.added.infinities > 0 ? "; black is not finite" : "");
}

std::string Ranking(const std::vector<const Layer*>& layers) {
  std::string html =
      "<h2>Noisiest layers</h2><table><tr><th>Layer<th>Added<th>Inherited<th>Total<th>Saturated\n";
  for (const Layer* layer : layers) {
    html += fmt::format(
        "<tr><td>{}<td class=figure>{}<td class=figure>{}<td class=figure>{}<td>{}\n",
        Escaped(Named(*layer)), Noise(layer->added), Noise(layer->inherited), Noise(layer->total),
        layer->saturated > 0 ? fmt::format("{:.3g}%", 100 * layer->saturated) : "");
  }
  return html + "</table>\n";
}

}  // namespace

std::string ToHtml(const Report& report) {
  std::string html =
      fmt::format("{}<h1>{}</h1><p class='verdict{}'>{}</p>\n", kHead, Escaped(report.model),
                  report.agrees() ? "" : " wrong", Escaped(Verdict(report)));
  for (const std::string& note : report.notes) html += "<p>" + Escaped(note) + "</p>\n";
  html += Outputs(report);
  if (!report.layers.empty()) {
    html +=
        "<h2>Error by layer</h2><small>Signal-to-noise ratio by node; higher on the plot is worse. "
        "Bars are what a node adds on right inputs, orange where that is out of tolerance. The "
        "line is the total.</small>" +
        Plot(report.layers).Draw();
  }
  const std::vector<const Layer*> noisiest = Noisiest(report, 10);
  std::string maps;
  if (report.first_divergence) {
    const Layer& first = report.first_divergence->layer;
    maps = Heat("First", first);
    if (!noisiest.empty() &&
        (noisiest[0]->node != first.node || noisiest[0]->subgraph != first.subgraph)) {
      maps += Heat("Worst", *noisiest[0]);
    }
  }
  if (!maps.empty()) html += "<h2>Where in the tensor</h2><div class=maps>" + maps + "</div>\n";
  if (!noisiest.empty()) html += Ranking(noisiest);
  return html + "</html>\n";
}

}  // namespace darter::diff
