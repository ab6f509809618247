// A work-item's place in its group and sub-group.
#pragma once
#include "common.h"

HELPER uint items_in_group(void) { return __weft_local_size(0) * __weft_local_size(1) * __weft_local_size(2); }

HELPER uint items_in_enqueued_group(void) {
    return __weft_enqueued_local_size(0) * __weft_enqueued_local_size(1) * __weft_enqueued_local_size(2);
}

HELPER uint sub_groups_in(uint items) { return (items + __weft_sub_group_size() - 1) / __weft_sub_group_size(); }
HELPER uint sub_group_index(void) { return __weft_local_linear_id() / __weft_sub_group_size(); }
HELPER uint lane_index(void) { return __weft_local_linear_id() % __weft_sub_group_size(); }

HELPER uint widest_sub_group(void) {
    return __builtin_elementwise_min(__weft_sub_group_size(), items_in_enqueued_group());
}

HELPER uint lanes_below(void) { return (1u << lane_index()) - 1; }
HELPER uint first_active_lane(void) { return __builtin_ctz(__weft_sub_group_ballot(1)); }

// The word of the scratch memory that hands one value to the whole group. It is written only between two barriers
// and read only after the second, so successive collectives cannot disturb each other.
HELPER local void *group_result(void) { return __weft_group_scratch(); }

// The word of the scratch memory that belongs to a sub-group outside those two barriers.
HELPER local void *sub_group_word(uint sub_group) { return (local ulong *)__weft_group_scratch() + 8 + sub_group; }
