// The numbers that plans are tuned by. The matrix kernel and lower/stages.hpp keep their own.
#pragma once

#include "shapecast/core/config.hpp"

namespace shapecast::detail {

// Static statements

/// The most stack that a statement's local arrays may take.
inline constexpr index_t most_local_bytes = 32 << 10;
/// A stage of more instructions than this is a function of its own, which equal stages share.
inline constexpr index_t most_inlined_cost = 160;
/// A stage of at most this many instructions has no loops.
inline constexpr index_t most_unrolled_cost = 48;
/// A reduction of up to this many steps of a register is unrolled.
inline constexpr index_t most_unrolled_steps = 32;
/// The registers of one value that are in flight at once, to hide latency.
inline constexpr int pack_registers = 4;
/// The most registers that the short rows of a block are unrolled over.
inline constexpr int block_registers = 8;
/// A block of a row program has about this many operations: enough rows to overlap their latencies, and few for L1.
inline constexpr index_t row_block_work = 4096;

/// It has at most this many rows, which fill the widest register, so that short batches have a block too.
inline constexpr index_t most_block_rows = 16;

/// Longer rows than these fill registers by themselves, so the driver's kernels take them.
inline constexpr index_t longest_block_row = 32;

/// A product with more multiply-adds than this for each step of the batch pays for the matrix kernel's packing.
inline constexpr index_t most_block_products = 2048;

// Caches

/// The elements of one operand in a block that goes through L1 scratch.
inline constexpr index_t block_elements = 2048;
/// A transposed operand is read in panels of this size, a cache line or two wide, so that the others still stream.
inline constexpr index_t panel_rows = 32;
inline constexpr index_t panel_columns = 1024;
/// The elements of a tile. A few arrays of this size fit in L2, and planning a tile costs little beside computing it.
inline constexpr index_t tile_elements = 32768;
/// Asking a source for a box takes about as long as computing this many elements of it.
inline constexpr index_t fetch_cost = 256;

/// Up to this many times what is wanted, one large box is computed, as a product's rows are that much quicker together.
inline constexpr index_t most_waste = 8;

/// Reductions that share a row take turns of this many elements.
inline constexpr index_t shared_turn = 512;

/// A result of this size fits in no cache, and is written past them.
inline constexpr index_t streamed_bytes = 32 << 20;

// Short loops

/// A statement of one loop goes to the driver if it is longer than this, as threads or streaming may then pay.
inline constexpr index_t longest_line = tile_elements;

/// Up to this many cheap results are quicker an element at a time than packed into registers.
inline constexpr index_t few_elements = 64;
/// Up to this many registers of short rows are quicker as they lie than folded into long ones.
inline constexpr index_t most_unfolded_registers = 128;
/// A loop shorter than this is not worth making the inner one.
inline constexpr index_t short_row = 16;
/// A shorter row is not reduced along its length, as combining the lanes would take longer than filling them.
inline constexpr index_t least_row_along = 24;
/// Up to this many such rows are quicker one by one than planned, packed and turned on their side.
inline constexpr index_t most_short_rows = 128;
/// Filling in a table of shuffles takes as long as copying this many of its periods without it.
inline constexpr index_t least_periods = 6;

/// Beside a longer row, the wait for its sum is little, and two rows would not stay in L1.
inline constexpr index_t longest_lagging_row = 1024;

/// Joining the totals costs about as much as this many rows, so fewer do not pay for it.
inline constexpr index_t least_rows = 4;
/// Up to this many elements for each result, totals would cost more than the reduction.
inline constexpr index_t short_span = 16;

// Threads

/// Less work than this, in cheap operations on elements, does not pay for waking threads.
inline constexpr index_t least_shared_work = 128 << 10;
/// A long reduction goes in chunks of about this many elements, which threads can share.
inline constexpr index_t chunk_elements = 256 << 10;
/// Threads take the units in at most this many ranges, however many threads there are.
inline constexpr index_t most_ranges = 256;

}  // namespace shapecast::detail
