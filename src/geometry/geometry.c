#include "geometry/geometry.h"

#include <stdlib.h>

#include "comm/veto.h"

hx_status geometry_create(hx_context *context, workers *team, const hx_cloud *cloud,
                          const tree_options *options, geometry **made)
{
    HX_TRY(hx_veto(context, HX_NEW(*made, 1)));
    geometry *g = *made;
    g->users = 1;
    hx_status status = tree_create(&g->tree, context, team, &g->pool, cloud, options);
    if (status == HX_OK)
        status = neighbors_create(&g->neighbors, &g->tree);
    g->tree.team = NULL;
    if (status != HX_OK)
        geometry_release(made);
    return status;
}

void geometry_release(geometry **g)
{
    if (*g && --(*g)->users == 0) {
        neighbors_destroy(&(*g)->neighbors);
        tree_destroy(&(*g)->tree);
        hx_pool_drain(&(*g)->pool);
        free(*g);
    }
    *g = NULL;
}
