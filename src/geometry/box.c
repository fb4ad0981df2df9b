#include "geometry/box.h"

void box_enclose(box *b, const box *part)
{
    for (int a = 0; a < 3; a++) {
        b->low[a] = part->low[a] < b->low[a] ? part->low[a] : b->low[a];
        b->high[a] = part->high[a] > b->high[a] ? part->high[a] : b->high[a];
    }
}

double box_radius(const box *b)
{
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += (b->high[a] - b->low[a]) * (b->high[a] - b->low[a]);
    return sqrt(sum) / 2;
}

double box_gap(const box *a, const box *b, const double periods[3])
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double above = a->low[axis] - b->high[axis];
        const double below = b->low[axis] - a->high[axis];
        double gap = above > below ? above : below;
        if (periods[axis] > 0) {
            const double around = periods[axis] + (above > below ? below : above);
            gap = around < gap ? around : gap;
        }
        sum += gap > 0 ? gap * gap : 0;
    }
    return sqrt(sum);
}

double box_center_distance(const box *a, const box *b, const double periods[3])
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double twice = (a->low[axis] - b->low[axis]) + (a->high[axis] - b->high[axis]);
        const double difference = shortest(twice / 2, periods[axis]);
        sum += difference * difference;
    }
    return sqrt(sum);
}
