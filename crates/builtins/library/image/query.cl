// Image queries.
#include "image.h"

BUILTIN int any_get_image_width(Image image, int dimensions, int is_array) { return image->width; }
BUILTIN int any_get_image_height(Image image, int dimensions, int is_array) { return image->height; }
BUILTIN int any_get_image_depth(Image image, int dimensions, int is_array) { return image->depth; }
BUILTIN size_t any_get_image_array_size(Image image, int dimensions, int is_array) { return image->layers; }
BUILTIN int any_get_image_channel_order(Image image, int dimensions, int is_array) { return image->order; }
BUILTIN int any_get_image_channel_data_type(Image image, int dimensions, int is_array) { return image->type; }

BUILTIN int4 any_get_image_dim(Image image, int dimensions, int is_array) {
    return (int4)(image->width, image->height, image->depth, 0);
}
