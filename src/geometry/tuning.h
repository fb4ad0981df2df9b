/* The figures that tune the geometry. */
#ifndef HIERAX_GEOMETRY_TUNING_H
#define HIERAX_GEOMETRY_TUNING_H

/* Cells are close when the gap between their boxes is below this times the larger radius. */
static const double CLOSE_GAP = 0.5;

/* And near when it is below this times the smaller radius. */
static const double NEAR_GAP = 0.2;

/* How much longer a list of samples is than those a level below. */
static const double SAMPLE_GROWTH = 1.2;

/* One sample in this many is drawn by count. Seen from a small cell, most points lie in one spot at
 * infinity, and a single sample there would hide all their error. */
static const int DRAWN_EVERY = 4;

/* Points fill a volume if leaves have more close cells than this on average. Near cells' centers
 * must then be within VOLUME_REACH times the sum of their radii: cells that meet only at a corner
 * add little rank there, but much fill-in. */
static const double VOLUME_CROWDING = 13;
static const double VOLUME_REACH = 0.85;

/* Not so among a volume's eight octants, which are cheaper to factor densely. */
enum { OCTANT_LEVEL = 3 };

/* Down to this level, where each further color leaves many ranks waiting, every rank colors all
 * cells, with as few colors as it can. */
enum { PAINTED_LEVEL = 9 };

/* Choosing a list takes its length squared. Lists grow only up to this, for each point of the cell.
 */
static const double MOST_COVERING = 2e5;

#endif
