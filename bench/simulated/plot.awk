# awk -v title=TEXT -f plot.awk: lines of RANKS SECONDS, by ascending ranks, as an SVG of the
# speed-up over the first line. Both axes are logarithmic.

function x(count) {
    return left + width * log(count / ranks[1]) / log(widest)
}

function y(gain) {
    return top + height * log(highest / gain) / log(highest / lowest)
}

function line(x1, y1, x2, y2, style) {
    printf "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f' %s/>\n", x1, y1, x2, y2, style
}

function label(across, down, anchor, text) {
    printf "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>\n", across, down, anchor, text
}

{
    ranks[NR] = $1
    seconds[NR] = $2
    gains[NR] = seconds[1] / $2
}

END {
    left = 70; top = 60; width = 520; height = 300
    widest = ranks[NR] > ranks[1] ? ranks[NR] / ranks[1] : 2
    lowest = highest = 1
    for (i = 1; i <= NR; i++) {
        while (lowest > gains[i]) lowest /= 2
        while (highest < gains[i] || highest < widest) highest *= 2
    }
    print "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='420'" \
        " font-family='sans-serif' font-size='13'>"
    print "<rect width='640' height='420' fill='white'/>"
    label(left + width / 2, 24, "middle", title)
    label(left + width / 2, top + height + 45, "middle", "simulated nodes, one rank each")
    printf "<g transform='translate(22 %d) rotate(-90)'>\n", top + height / 2
    label(0, 0, "middle", "simulated speed-up over " ranks[1] " rank(s); dashed: ideal")
    print "</g>"
    for (gain = lowest; gain <= highest; gain *= 2) {
        line(left, y(gain), left + width, y(gain), "stroke='#ddd'")
        label(left - 8, y(gain) + 4, "end", gain)
    }
    line(left, y(1), left + width, y(widest), "stroke='#888' stroke-dasharray='5 4'")
    for (i = 1; i <= NR; i++) {
        line(x(ranks[i]), top, x(ranks[i]), top + height, "stroke='#ddd'")
        label(x(ranks[i]), top + height + 20, "middle", ranks[i])
    }
    for (i = 1; i <= NR; i++) {
        if (i > 1)
            line(x(ranks[i - 1]), y(gains[i - 1]), x(ranks[i]), y(gains[i]),
                 "stroke='#1f6fb2' stroke-width='2'")
        printf "<circle cx='%.1f' cy='%.1f' r='4' fill='#1f6fb2'/>\n", x(ranks[i]), y(gains[i])
        label(x(ranks[i]), y(gains[i]) - 10, "middle", sprintf("%.3g s", seconds[i]))
    }
    print "</svg>"
}
