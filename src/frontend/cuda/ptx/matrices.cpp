// PTX's matrices that a warp holds. In a tile of eight rows, each row belongs to a group of four lanes, which hold one
// register of it each.
#include "frontend/cuda/ptx/instruction.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

Value of_lane(Instruction& in, const Value& value, const Value& source) {
  return in.perform(value.type(), Op::Shuffle, {u32(~0U), value, source.to(Scalar::Int32)});
}

/// Lane 8m + r supplies the address of row r of tile m.
void move_tiles(Instruction& in) {
  const bool stores = in.name() == "stmatrix", is_transposed = in.take("trans");
  const std::string_view count = in.take({"x1", "x2", "x4"});
  if (count.empty() || !in.take("sync") || !in.take("aligned") || !in.take("m8n8") || !in.take("b16")) in.refuse();
  const Value rows = in.keep(in.address(stores ? 0 : 1, in.take({"shared", "shared::cta"})).to(Scalar::UInt32));
  const std::span<const Operand> tiles = in.parts(stores ? 1 : 0, count[1] - '0');
  const Value group = lane() >> 2, place = lane() & 3;
  in.when((lane() < 8 * tiles.size()) & differs(rows & 15, 0),
          [&] { in.surroundings.raise(716, "a row of this matrix is not aligned to 16 bytes"); });
  for (size_t tile = 0; tile < tiles.size(); ++tile) {
    const auto at = [&](const Value& row, const Value& byte) {
      return generic_address(of_lane(in, rows, row + 8 * tile) + byte, "shared");
    };
    const Scalar piece = is_transposed ? Scalar::UInt16 : Scalar::UInt32;
    Value loaded = u32(0);
    for (int half = 0; half < (is_transposed ? 2 : 1); ++half) {
      const Value address = is_transposed ? at(place * 2 + half, group * 2) : at(group, place * 4);
      if (stores) {
        in.surroundings.store(address, (in.read(tiles[tile], Scalar::UInt32) >> 16 * half).to(piece), size_of(piece),
                              false);
      } else {
        loaded = loaded | in.keep(in.surroundings.load(piece, address, size_of(piece), false)).to(Scalar::UInt32)
                              << 16 * half;
      }
    }
    if (!stores) in.write(tiles[tile], loaded);
  }
}

/// Element `index` of a register, in the type that sums are kept in.
Value factor_in(const Value& packed, int index, const Type& type) {
  if (type.bits() == 8) return (packed >> 8 * index).to(type.scalar).to(Scalar::Int32);
  return decode(type.bits() == 16 ? half_of(packed, index, type) : packed, type);
}

/// D = A B + C. Each lane has two neighbouring sums in each tile of D, and fetches the row of A and the columns of B.
void multiply_tiles(Instruction& in) {
  const std::string_view shape = in.take({"m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32", "m8n8k4", "m8n8k16"});
  if (shape.empty() || !in.take("sync") || !in.take("aligned") || !in.take("row") || !in.take("col")) in.refuse();
  const Type d = in.take_type(), a = in.take_type(), b = in.take_type(), c = in.take_type();
  const Scalar packed = a.bits() == 64 ? Scalar::Float64 : Scalar::UInt32;
  const int high = shape.starts_with("m16") ? 2 : 1, per_register = 8 * size_of(packed) / a.bits();
  const int deep = std::stoi(std::string(shape.substr(shape.find('k') + 1))) / (4 * per_register);
  const bool is_known = a.name == "f16" || a.name == "bf16" || a.name == "tf32" ? d.name == "f32" || d.name == "f16"
                        : a.bits() == 8                                         ? d.name == "s32"
                                                                                : a.name == "f64" && d.name == "f64";
  if (!is_known || deep == 0 || a.bits() != b.bits() || a.is_real() != b.is_real() || c.name != d.name) in.refuse();

  const int per_sum = c.bits() == 16 ? 2 : 1;
  const std::span<const Operand> results = in.parts(0, 2 * high / per_sum), left = in.parts(1, high * deep),
                                 right = in.parts(2, deep), addends = in.parts(3, results.size());
  std::vector<Value> sums;
  for (int i = 0; i < 2 * high; ++i) {
    sums.push_back(in.keep(per_sum == 2 ? factor_in(in.read(addends[i / 2], Scalar::UInt32), i % 2, c)
                                        : in.read(addends[i], c.scalar)));
  }
  for (int depth = 0; depth < deep; ++depth) {
    in.repeat(u32(4), [&](const Value& place) {
      const Value column = (lane() & 3) * 8 + place, own = in.read(right[depth], packed);
      const Value columns[] = {of_lane(in, own, column), of_lane(in, own, column + 4)};
      for (int tile = 0; tile < high; ++tile) {
        const Value row = of_lane(in, in.read(left[depth * high + tile], packed), (lane() & ~3) + place);
        for (int i = 0; i < 2 * per_register; ++i) {
          const Value x = factor_in(row, i / 2, a), y = factor_in(columns[i % 2], i / 2, b);
          const Value& sum = sums[2 * tile + i % 2];
          in.assign(sum, a.is_real() ? apply(Op::Fma, x, y, sum) : sum + x * y);
        }
      }
    });
  }
  for (size_t i = 0; i < results.size(); ++i) {
    in.write(results[i], per_sum == 2 ? pair_of(sums[2 * i].to(d.scalar), sums[2 * i + 1].to(d.scalar)) : sums[i]);
  }
}

}  // namespace

void add_matrix_instructions(Table& table) {
  table["ldmatrix"] = table["stmatrix"] = move_tiles;
  table["mma"] = multiply_tiles;
}

}  // namespace lanewise::frontend::cuda::ptx
