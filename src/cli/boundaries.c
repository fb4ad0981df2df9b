#include "cli/boundaries.h"

typedef enum { KIND, ADMITTANCE, VELOCITY } property;

static hx_status read_property(const char *text, boundary_options *options, property which)
{
    int32_t label = 0;
    const char *value = NULL;
    HX_TRY(surface_split(text, &options->groups, &label, &value));
    boundary_choice *c = &options->choices[label - MESH_NO_LABEL];
    bool *given = (bool *[]){&c->has_kind, &c->has_admittance, &c->has_velocity}[which];
    if (*given)
        return hx_fail(HX_ERROR_ARGUMENT, "'%s' is a second value for the same surface", text);
    *given = true;
    if (which != KIND)
        return cli_read_complex(value,
                                which == VELOCITY ? c->values.velocity : c->values.admittance);
    int kind = 0;
    HX_TRY(cli_read_choice(value, (const char *[]){"soft", "hard", NULL}, &kind));
    c->values.hard = kind;
    return HX_OK;
}

hx_status boundaries_read_kind(const char *text, void *target)
{
    return read_property(text, target, KIND);
}

hx_status boundaries_read_admittance(const char *text, void *target)
{
    return read_property(text, target, ADMITTANCE);
}

hx_status boundaries_read_velocity(const char *text, void *target)
{
    return read_property(text, target, VELOCITY);
}

/* An admittance or a velocity anywhere makes hard the default. A group takes from the rest what it
 * does not have itself, unless it is soft. */
hx_status boundaries_settle(const boundary_options *options, double impedance,
                            hx_boundary *boundaries, bool *vibrates)
{
    const boundary_choice *rest = options->choices;
    const boundary_choice *end = rest + 1 + options->groups.count;
    bool yields = false;
    for (const boundary_choice *c = rest; c < end; c++)
        yields = yields || c->has_admittance || c->has_velocity;
    *vibrates = false;
    for (const boundary_choice *c = rest; c < end; c++) {
        hx_boundary *b = &boundaries[c - rest];
        *b = (hx_boundary){.hard = c->has_kind ? c->values.hard : yields};
        if (!b->hard && (c->has_admittance || c->has_velocity))
            return hx_fail(HX_ERROR_ARGUMENT, "a soft surface takes no --admittance or --velocity");
        for (int part = 0; b->hard && part < 2; part++) {
            b->admittance[part] = (c->has_admittance ? c : rest)->values.admittance[part];
            b->velocity[part] = impedance * (c->has_velocity ? c : rest)->values.velocity[part];
        }
        *vibrates = *vibrates || c->has_velocity;
    }
    return HX_OK;
}
