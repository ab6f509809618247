// Work-item functions.
#include "group.h"

// The primitives need a constant dimension.
#define BY_DIMENSION(name, primitive, beyond)                                    \
    BUILTIN size_t name(uint dimension) {                                        \
        size_t x = primitive(0), y = primitive(1), z = primitive(2);             \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : beyond; \
    }

BY_DIMENSION(get_global_id, __weft_global_id, 0)
BY_DIMENSION(get_global_size, __weft_global_size, 1)
BY_DIMENSION(get_global_offset, __weft_global_offset, 0)
BY_DIMENSION(get_group_id, __weft_group_id, 0)
BY_DIMENSION(get_num_groups, __weft_group_count, 1)
BY_DIMENSION(get_local_id, __weft_local_id, 0)
BY_DIMENSION(get_local_size, __weft_local_size, 1)
BY_DIMENSION(get_enqueued_local_size, __weft_enqueued_local_size, 1)

BUILTIN uint get_work_dim(void) { return __weft_work_dim(); }
BUILTIN size_t get_local_linear_id(void) { return __weft_local_linear_id(); }

HELPER size_t from_offset(uint dimension) { return __weft_global_id(dimension) - __weft_global_offset(dimension); }

BUILTIN size_t get_global_linear_id(void) {
    return (from_offset(2) * __weft_global_size(1) + from_offset(1)) * __weft_global_size(0) + from_offset(0);
}

BUILTIN uint get_sub_group_id(void) { return sub_group_index(); }
BUILTIN uint get_sub_group_local_id(void) { return lane_index(); }
BUILTIN uint get_max_sub_group_size(void) { return widest_sub_group(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_in(items_in_group()); }
BUILTIN uint get_enqueued_num_sub_groups(void) { return sub_groups_in(items_in_enqueued_group()); }

BUILTIN uint get_sub_group_size(void) {
    uint full = __weft_sub_group_size(), rest = items_in_group() % full;
    return rest != 0 && sub_group_index() == items_in_group() / full ? rest : full;
}

#define CLOCK(scope)                                                     \
    BUILTIN ulong clock_read_##scope(void) { return __weft_clock(); } \
    BUILTIN uint2 clock_read_hilo_##scope(void) { return AS(uint2, __weft_clock()); }

CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
