#pragma once

namespace darter::ops {

// Of odml.scaled_dot_product_attention, whose operands are
//   query [batch, queries, heads, depth], key [batch, keys, groups, depth],
//   value [batch, keys, groups, width] and a mask, optional, that broadcasts to
//   [batch, heads, queries, keys]. Consecutive heads share a group.
// The output, [batch, queries, heads, width], is softmax(cap(scale * query . key) + mask) . value.
struct AttentionParams {
  float scale = 1;
  float logit_cap = 0;  // If positive, cap(x) = logit_cap * tanh(x / logit_cap).
};

}  // namespace darter::ops
