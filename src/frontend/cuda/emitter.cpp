#include "frontend/cuda/emitter.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <bit>

#include "ir/access_marks.h"
#include "ir/blocks.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

/// A larger object is copied by a loop, and so stays in memory.
constexpr int64_t kMostUnrolledBytes = 1024;

/// What `access` takes an element of, such as `a` in `a[i][j].x`.
const clang::Expr& array_of(const clang::Expr& access) {
  const clang::Expr* inner = access.IgnoreParenCasts();
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(inner)) {
    const clang::Expr* base = element->getBase()->IgnoreParenCasts();
    return llvm::isa<clang::MemberExpr>(base) ? *base : array_of(*base);
  }
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(inner); member && !member->isImplicitAccess())
    return array_of(*member->getBase());
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(inner)) return array_of(*unary->getSubExpr());
  if (const auto* sum = llvm::dyn_cast<clang::BinaryOperator>(inner); sum && sum->isAdditiveOp())
    return array_of(*(sum->getLHS()->getType()->isPointerType() ? sum->getLHS() : sum->getRHS()));
  return *inner;
}

/// Whether it has a pointer to a data member, whose null is not made of zeros.
bool holds_member_offset(const clang::ASTContext& context, clang::QualType type) {
  type = context.getBaseElementType(type);
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr) return type->isMemberDataPointerType();
  return llvm::any_of(record->bases(),
                      [&](const auto& base) { return holds_member_offset(context, base.getType()); }) ||
         llvm::any_of(record->fields(),
                      [&](const auto* field) { return holds_member_offset(context, field->getType()); });
}

/// The bytes that hold a bit field.
struct BitContainer {
  int64_t offset;
  int bytes, shift, width;
  bool is_aligned;

  explicit BitContainer(const clang::FieldDecl& field)
      : width(static_cast<int>(field.getBitWidthValue(field.getASTContext()))) {
    const clang::ASTContext& context = field.getASTContext();
    const auto first = static_cast<int64_t>(context.getFieldOffset(&field));
    width = std::min(width, static_cast<int>(8 * bytes_of(context, field.getType())));
    offset = first / 8;
    shift = static_cast<int>(first % 8);
    bytes = (shift + width + 7) / 8;
    if (bytes > 8) throw Unsupported::feature("a bit field that spans more than 8 bytes");
    is_aligned = std::has_single_bit<unsigned>(bytes) && offset % bytes == 0 &&
                 alignment_of(context, context.getRecordType(field.getParent())) >= bytes;
  }

  Scalar word() const { return bytes > 4 ? Scalar::UInt64 : Scalar::UInt32; }
  int part_bytes(const Value& place) const { return is_aligned && !place.is_packed ? bytes : 1; }

  /// The field's value, from a word that has it at `from`.
  Expr extract(const Expr& bits, int from, Scalar type) const {
    const Scalar as = !is_signed(type) ? word() : bytes > 4 ? Scalar::Int64 : Scalar::Int32;
    const int spare = 8 * size_of(as) - width;
    return convert(make(Op::Shr, {make(Op::Shl, {convert(bits, as), constant(as, spare - from)}), constant(as, spare)}),
                   type);
  }
};

}  // namespace

Block Emitter::capture(Fill fill) {
  Block block;
  Block* const outer = std::exchange(block_, &block);
  const Span span = span_;
  fill();
  block_ = outer;
  span_ = span;
  return block;
}

void Emitter::emit_if(const Expr& condition, Fill then, Fill otherwise) {
  Block first = capture(then);
  emit(If{condition, std::move(first), otherwise ? capture(otherwise) : Block()});
}

void Emitter::repeat(const Expr& count, llvm::function_ref<void(const Expr&)> body) {
  const Expr stop = share(count), index = hold(int64(0));
  emit(While{make(Op::Lt, {index, stop}), capture([&] {
               body(index);
               assign(index, displace(index, 1));
             })});
}

void Emitter::raise(uint32_t code, std::string message) {
  perform(Op::Raise, {}, std::nullopt, program_.add_site({span_, "error", {std::move(message)}, code}));
}

bool Emitter::is_reachable() const { return block_->empty() || !is_jump(block_->back()); }

Expr Emitter::hold(Expr value) {
  Expr variable = add_variable(value->type);
  assign(variable, std::move(value));
  return variable;
}

Expr Emitter::perform(Op op, std::vector<Expr> operands, std::optional<Scalar> result, SiteId site) {
  Expr variable = result ? add_variable(*result) : nullptr;
  emit(Perform{op, std::move(operands), result ? std::optional(variable->id) : std::nullopt, site,
               static_cast<uint8_t>(accesses_memory(op) ? 1 : 0)});
  return variable;
}

Expr Emitter::add_object(clang::QualType type, std::string name, int alignment) {
  // The checker follows only variables with names, and CUB moves unassigned ones about, such as padding.
  if (!library_of(declaration_).empty() && function_.span.line == 0) name.clear();
  const Scalar element = element_of(context_, type);
  Expr address =
      passes::address_of(program_.add_buffer({.name = std::move(name),
                                              .space = Space::Local,
                                              .element = element,
                                              .bytes = std::max<int64_t>(bytes(type), size_of(element)),
                                              .alignment = std::max({alignment, alignment_of(context_, type), 16}),
                                              .span = span_}));
  clear_bit_fields({address}, type);
  return address;
}

void Emitter::clear_bit_fields(const Value& place, clang::QualType type) {
  const clang::CXXRecordDecl* record = context_.getBaseElementType(type)->getAsCXXRecordDecl();
  if (record == nullptr) return;
  if (const clang::ArrayType* array = context_.getAsArrayType(type)) {
    // A large array is left to stay in memory, where the reads have a mark.
    const int64_t size = bytes(type), step = bytes(array->getElementType());
    for (int64_t at = 0; at < size && size <= kMostUnrolledBytes; at += step)
      clear_bit_fields(place.part(at), array->getElementType());
    return;
  }
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(record);
  for (const clang::CXXBaseSpecifier& base : record->bases()) {
    if (base.isVirtual()) continue;
    const int64_t offset = layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity();
    clear_bit_fields(place.part(offset), base.getType());
  }
  int64_t cleared = 0;
  for (const clang::FieldDecl* field : record->fields()) {
    const auto first = static_cast<int64_t>(context_.getFieldOffset(field));
    if (!field->isBitField()) {
      if (!field->getType()->isIncompleteArrayType()) clear_bit_fields(place.part(first / 8), field->getType());
    } else if (!field->isUnnamedBitField()) {
      const int64_t end = (first + field->getBitWidthValue(context_) + 7) / 8;
      for (cleared = std::max(cleared, first / 8); cleared < end; ++cleared)
        store(place.part(cleared), constant(Scalar::UInt8, 0));
    }
  }
}

SiteId Emitter::site_for(const Value& place, std::string_view mark) {
  const Span span = place.written != nullptr ? span_of(place.written->getSourceRange()) : Span();
  std::vector<std::string> marks(mark.empty() ? 0 : 1, std::string(mark));
  if (span.line == 0) return program_.add_site({span_, "", std::move(marks)});
  const clang::CharSourceRange name = clang::CharSourceRange::getTokenRange(array_of(*place.written).getSourceRange());
  return program_.add_site(
      {span, clang::Lexer::getSourceText(name, context_.getSourceManager(), context_.getLangOpts()).str(),
       std::move(marks)});
}

Expr Emitter::load(Scalar type, const Value& place, std::string_view mark) {
  if (!place.is_packed || size_of(type) == 1)
    return hold(ir::load(type, buffer(passes::kMemory), place.expr, 1, site_for(place, mark)));
  const Scalar word = unsigned_of_size(size_of(type));
  Expr bits = constant(word, 0);
  for (int byte = 0; byte < size_of(type); ++byte)
    bits = make(
        Op::Or,
        {bits, make(Op::Shl, {convert(load(Scalar::UInt8, place.part(byte)), word), constant(word, Wide{8} * byte)})});
  return bitcast(bits, type);
}

void Emitter::store(const Value& place, const Expr& value) {
  if (!place.is_packed || size_of(value->type) == 1)
    return void(perform(Op::Store, {buffer(passes::kMemory), place.expr, value}, std::nullopt, site_for(place)));
  const Expr bits = share(bitcast(value, unsigned_of_size(size_of(value->type))));
  for (int byte = 0; byte < size_of(value->type); ++byte)
    store(place.part(byte), convert(make(Op::Shr, {bits, constant(bits->type, Wide{8} * byte)}), Scalar::UInt8));
}

void Emitter::keep_in_step(const Value& place) {
  const std::optional<passes::FixedPlace> fixed = passes::fixed_place(place.expr);
  if (fixed && program_.module.buffers[fixed->buffer].space == Space::Local) return;
  // The first makes a gang a whole warp. The second is a fence to the compiler that orders nothing for the checker,
  // which knows a volatile access by its site.
  perform(Op::ActiveMask, {}, std::nullopt);
  perform(Op::Sleep, {constant(Scalar::UInt32, 0)}, std::nullopt, site_for(place));
}

Expr Emitter::read(const Value& place, clang::QualType type) {
  if (place.stored) return place.stored;
  if (type->isNullPtrType()) return int64(0);
  if (type.isVolatileQualified()) keep_in_step(place);
  if (place.bit_field == nullptr) return load(scalar(type), place);
  const BitContainer container(*place.bit_field);
  const int step = container.part_bytes(place);
  Expr bits = constant(container.word(), 0);
  for (int byte = 0; byte < container.bytes; byte += step) {
    const Expr part = convert(load(unsigned_of_size(step), place.part(container.offset + byte)), container.word());
    bits = make(Op::Or, {bits, make(Op::Shl, {part, constant(container.word(), Wide{8} * byte)})});
  }
  return container.extract(bits, container.shift, scalar(type));
}

Value Emitter::write(Value place, clang::QualType type, Expr value) {
  place.stored = value = share(value);
  if (place.bit_field == nullptr) {
    store(place, value);
  } else {
    const BitContainer container(*place.bit_field);
    const int step = container.part_bytes(place);
    const Scalar word = container.word(), part_type = unsigned_of_size(step);
    const Wide mask = ((Wide{1} << container.width) - 1) << container.shift;
    const Expr bits = make(Op::Shl, {convert(value, word), constant(word, container.shift)});
    for (int byte = 0; byte < container.bytes; byte += step) {
      const Value part = place.part(container.offset + byte);
      const Expr own = constant(part_type, mask >> 8 * byte);
      Expr merged = make(Op::And, {convert(make(Op::Shr, {bits, constant(word, Wide{8} * byte)}), part_type), own});
      if (!is_constant(make(Op::Not, {own}), 0))
        merged = make(Op::Or, {merged, make(Op::And, {load(part_type, part, kNeighbours), make(Op::Not, {own})})});
      store(part, merged);
    }
    place.stored = container.extract(convert(value, word), 0, value->type);
  }
  if (type.isVolatileQualified()) keep_in_step(place);
  return place;
}

void Emitter::check_alignment(const Value& place, int alignment) {
  const std::optional<passes::FixedPlace> fixed = passes::fixed_place(place.expr);
  if (place.is_packed ||
      (fixed && fixed->offset % alignment == 0 && program_.module.buffers[fixed->buffer].alignment >= alignment))
    return;
  const Span outer = span_;
  if (place.written != nullptr) span_ = span_of(place.written->getSourceRange());
  emit_if(convert(make(Op::And, {place.expr, int64(alignment - 1)}), Scalar::Bool), [&] {
    raise(static_cast<uint32_t>(DeviceFault::MisalignedAddress),
          cat("the address of an access to ", alignment, " bytes is not a multiple of ", alignment));
  });
  span_ = outer;
}

void Emitter::for_each_word(clang::QualType type, bool is_packed, llvm::function_ref<void(const Expr&, Scalar)> visit) {
  const int64_t size = context_.getTypeInfoDataSizeInChars(type).Width.getQuantity();
  const Scalar element = is_packed ? Scalar::UInt8 : element_of(context_, type);
  const int64_t step = element != Scalar::UInt8 || is_packed
                           ? size_of(element)
                           : std::min<int64_t>({alignment_of(context_, type), 8, size & -size});
  repeat(int64(size / step), [&](const Expr& index) {
    visit(make(Op::Mul, {index, int64(step)}), step == size_of(element) ? element : unsigned_of_size(step));
  });
}

void Emitter::copy(Value to, Value from, clang::QualType type) {
  to.expr = share(to.expr);
  from.expr = share(from.expr);
  const auto at = [](Value place, const Expr& offset) {
    place.expr = make(Op::Add, {place.expr, offset});
    return place;
  };
  if (bytes(type) > kMostUnrolledBytes) {
    return for_each_word(type, to.is_packed || from.is_packed,
                         [&](const Expr& offset, Scalar word) { store(at(to, offset), load(word, at(from, offset))); });
  }
  const std::vector<Leaf> leaves = leaves_of(context_, type);
  // A GPU moves such an object with vector instructions, which need all its alignment.
  const int alignment = std::min(alignment_of(context_, type), 16);
  if (!leaves.empty() &&
      std::ranges::all_of(leaves, [&](const Leaf& leaf) { return size_of(leaf.type) < alignment; })) {
    check_alignment(from, alignment);
    check_alignment(to, alignment);
  }
  const auto part = [&](const Value& whole, const Leaf& leaf) {
    Value place = whole.part(leaf.offset);
    place.is_packed |= alignment < size_of(leaf.type) || leaf.offset % size_of(leaf.type) != 0;
    return place;
  };
  std::vector<Expr> values;
  values.reserve(leaves.size());
  for (const Leaf& leaf : leaves) values.push_back(load(leaf.type, part(from, leaf)));
  for (size_t k = 0; k < leaves.size(); ++k) store(part(to, leaves[k]), values[k]);
}

Expr Emitter::zero(clang::QualType type) const {
  return constant(scalar(type), type->isMemberDataPointerType() ? -1 : 0);
}

void Emitter::clear(const Value& place, clang::QualType type) {
  if (!is_aggregate(type)) return void(write(place, type, zero(type)));
  if (bytes(type) > kMostUnrolledBytes && !holds_member_offset(context_, type)) {
    return for_each_word(type, place.is_packed, [&](const Expr& offset, Scalar word) {
      store({make(Op::Add, {place.expr, offset}), place.written}, constant(word, 0));
    });
  }
  for (const Leaf& leaf : leaves_of(context_, type)) {
    Value part = place.part(leaf.offset);
    part.is_packed |= alignment_of(context_, type) < size_of(leaf.type) || leaf.offset % size_of(leaf.type) != 0;
    store(part, leaf.declared.isNull() ? constant(leaf.type, 0) : zero(leaf.declared));
  }
}

}  // namespace lanewise::frontend::cuda
