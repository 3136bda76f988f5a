#include "codegen/llvm/builder.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <bit>

#include "codegen/llvm/cold_call.h"

namespace lanewise::cpu {
namespace {

/// Past this, emitting a mask again at each use costs more than computing it where it is not needed.
constexpr int kMostLazyCost = 24;

bool is_known(Value* value, bool truth) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  return constant != nullptr && (truth ? constant->isAllOnesValue() : constant->isNullValue());
}

}  // namespace

Builder::Builder(llvm::Function* function, const Target& target, const analysis::Schedule& schedule)
    : IRBuilder(function->getContext()),
      target_(target),
      gathers_(schedule.gathers && schedule.layout.width >= 4),
      gathers_strides_(gathers_ && target.processor().gathers_strides),
      uses_windows_(schedule.windows && target.vector_bits() >= 256),
      width_(schedule.layout.width),
      vector_bits_(target.vector_bits()),
      bool_bits_(vector_bits_ == 512 || width_ == 1 ? 1 : schedule.layout.bool_bits),
      entry_(BasicBlock::Create(getContext(), "entry", function)) {
  function->setDoesNotThrow();
  function->addFnAttr("prefer-vector-width", std::to_string(vector_bits_));
  // LLVM's own vectoriser takes every gather instruction to be fast.
  if (width_ == 1 && !(schedule.gathers && target.processor().gathers_strides))
    function->addFnAttr("target-features", target.features + ",+prefer-no-gather,+prefer-no-scatter");
  function->addFnAttr("probe-stack", "inline-asm");
  SetInsertPoint(entry_);
  resume(block("start"));
}

llvm::Type* Builder::type(Scalar scalar) {
  switch (scalar) {
    case Scalar::Bool: return getInt1Ty();
    case Scalar::Float16: return getHalfTy();
    case Scalar::Float32: return getFloatTy();
    case Scalar::Float64: return getDoubleTy();
    default: return getIntNTy(8 * size_of(scalar));
  }
}

llvm::Type* Builder::vector_type(Scalar scalar) {
  return vector_of(scalar == Scalar::Bool ? getIntNTy(bool_bits_) : type(scalar));
}

Value* Builder::splat(Value* scalar) {
  if (scalar->getType()->isIntegerTy(1)) scalar = CreateSExt(scalar, vector_type(Scalar::Bool)->getScalarType());
  return CreateVectorSplat(width_, scalar);
}

Value* Builder::steps(llvm::Type* element, int64_t step) {
  llvm::SmallVector<llvm::Constant*, kWarpSize> lanes;
  for (int lane = 0; lane < width_; ++lane) {
    lanes.push_back(llvm::ConstantInt::get(element, llvm::APInt(64, lane * step).trunc(element->getIntegerBitWidth())));
  }
  return llvm::ConstantVector::get(lanes);
}

Value* Builder::vector(const Lanes& lanes) {
  if (lanes.is_varying()) return lanes.value;
  if (lanes.is_uniform()) return splat(lanes.value);
  return CreateAdd(splat(lanes.value), CreateMul(splat(lanes.stride), steps(lanes.value->getType())));
}

Value* Builder::to_bool(Value* bits) {
  return bits->getType()->isVectorTy() ? CreateSExt(bits, vector_type(Scalar::Bool)) : bits;
}

Value* Builder::from_bool(Value* value) { return value->getType()->isIntOrIntVectorTy(1) ? value : CreateIsNeg(value); }

Value* Builder::clamp_to_int32(Value* value) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(value))
    return getInt32(static_cast<uint32_t>(std::clamp<int64_t>(known->getSExtValue(), INT32_MIN, INT32_MAX)));
  Value* capped = CreateBinaryIntrinsic(llvm::Intrinsic::smin, value, getInt64(INT32_MAX));
  return CreateTrunc(CreateBinaryIntrinsic(llvm::Intrinsic::smax, capped, getInt64(int64_t{INT32_MIN})), getInt32Ty());
}

Value* Builder::both(Value* a, Value* b) {
  if (is_known(a, true) || is_known(b, false)) return b;
  return is_known(b, true) || is_known(a, false) ? a : CreateAnd(a, b);
}

Value* Builder::either(Value* a, Value* b) {
  if (is_known(a, false) || is_known(b, true)) return b;
  return is_known(b, false) || is_known(a, true) ? a : CreateOr(a, b);
}

Mask Builder::full_mask() { return mask_of(getTrue()); }

Value* Builder::choose(Value* condition, Value* yes, Value* no) {
  // A comparison of bytes can then choose between bytes as it is.
  const unsigned bits = yes->getType()->getScalarSizeInBits();
  if (bits > 1 && bits < std::min(condition->getType()->getScalarSizeInBits(), 32U))
    condition = CreateTrunc(condition, vector_of(getIntNTy(bits)));
  return CreateSelect(from_bool(condition), yes, no);
}

Value* Builder::integer(Value* model, int64_t value) {
  return llvm::ConstantInt::get(model->getType(),
                                llvm::APInt(64, value).trunc(model->getType()->getScalarSizeInBits()));
}

Value* Builder::wide_to_double(Value* value, bool is_signed) {
  llvm::Type* reals = vector_type(Scalar::Float64);
  if (vector_bits_ == 512) return is_signed ? CreateSIToFP(value, reals) : CreateUIToFP(value, reals);
  // Each half becomes the low bits of a double with a fixed exponent. Only the last sum rounds.
  const double bias = is_signed ? 0x1p84 + 0x1p63 : 0x1p84;
  const auto bits_of = [&](double number) { return integer(value, std::bit_cast<int64_t>(number)); };
  Value* low = CreateBitCast(CreateOr(CreateAnd(value, UINT32_MAX), bits_of(0x1p52)), reals);
  Value* high = CreateBitCast(CreateXor(CreateLShr(value, 32), bits_of(bias)), reals);
  return CreateFAdd(CreateFSub(high, llvm::ConstantFP::get(reals, bias + 0x1p52)), low);
}

Value* Builder::opaque(Value* value) {
  llvm::FunctionType* type = llvm::FunctionType::get(value->getType(), {value->getType()}, false);
  llvm::CallInst* call = CreateCall(llvm::InlineAsm::get(type, "", "=r,0", true), {value});
  call->setOnlyAccessesInaccessibleMemory();
  call->setDoesNotThrow();
  return call;
}

Mask Builder::mask_of(Value* bools) {
  if (bools->getType()->isVectorTy()) return {[bools] { return bools; }, getFalse(), getFalse()};
  return {[this, bools] { return splat(bools); }, bools, CreateNot(bools), 1};
}

Mask Builder::mask_of_bits(Value* bits) {
  const auto lanes = [this, bits] {
    if (bool_bits_ == 1) return CreateBitCast(CreateTrunc(bits, getIntNTy(width_)), vector_type(Scalar::Bool));
    Value* own_bit = CreateShl(splat(getInt32(1)), steps(getInt32Ty()));
    return to_bool(CreateICmpEQ(CreateAnd(splat(bits), own_bit), own_bit));
  };
  return {lanes, CreateICmpEQ(bits, full_bits()), CreateIsNull(bits), 3};
}

Mask Builder::both(const Mask& a, const Mask& b) {
  if (a.is_full() || b.is_full()) return a.is_full() ? b : a;
  Mask result = {[this, a, b] { return both(a.lanes(), b.lanes()); }, both(a.all, b.all), either(a.none, b.none),
                 a.cost + b.cost + 1};
  const bool always_needed = is_known(a.all, false) && is_known(a.none, false);
  if (always_needed || (is_known(b.all, false) && is_known(b.none, false)) || result.cost > kMostLazyCost) {
    result.lanes = mask_of(result.lanes()).lanes;
    result.cost = 0;
  }
  return result;
}

Mask Builder::opposite(const Mask& mask) {
  return {[this, lanes = mask.lanes] { return CreateNot(lanes()); }, mask.none, mask.all, mask.cost + 1};
}

Value* Builder::bits(Value* bools) {
  return CreateZExt(CreateBitCast(from_bool(bools), getIntNTy(width_)), getInt32Ty());
}

Value* Builder::any(Value* bools) {
  // Joining the registers costs less than packing their lanes together.
  unsigned lanes = width_;
  for (; bool_bits_ > 1 && lanes * bool_bits_ > static_cast<unsigned>(vector_bits_); lanes /= 2) {
    Value* low = CreateShuffleVector(bools, llvm::createSequentialMask(0, lanes / 2, 0));
    bools = CreateOr(low, CreateShuffleVector(bools, llvm::createSequentialMask(lanes / 2, lanes / 2, 0)));
  }
  return CreateIsNotNull(CreateBitCast(from_bool(bools), getIntNTy(lanes)));
}

Value* Builder::any(Value* holds, const Mask& active) {
  if (!holds->getType()->isVectorTy()) return holds;
  const auto among_active = [&] { return any(both(to_bool(holds), active.lanes())); };
  if (!active.is_lazy()) return among_active();
  return select_path(CreateNot(any(to_bool(holds))), Odds::Likely, [&] { return getFalse(); }, among_active);
}

Mask Builder::enter(Mask mask, BasicBlock* otherwise) {
  if (mask.is_full()) return mask;
  if (is_known(mask.all, false)) {
    require(CreateNot(mask.none), otherwise);
    Value* lanes = mask.lanes();
    require(any(lanes), otherwise);
    mask.all = CreateNot(any(CreateNot(lanes)));
  } else {
    BasicBlock* entered = block("entered");
    require(CreateNot(mask.none), otherwise);
    BasicBlock* partial = block("partial");
    branch(mask.all, entered, partial, Odds::Likely);
    resume(partial);
    branch(CreateIsNotNull(bits(mask)), entered, otherwise);
    resume(entered);
  }
  mask.none = getFalse();
  return mask;
}

void Builder::jump(BasicBlock* target) {
  if (is_reachable()) CreateBr(target);
  ClearInsertionPoint();
}

void Builder::resume(BasicBlock* block) {
  jump(block);
  block->moveAfter(&entry_->getParent()->back());
  SetInsertPoint(block);
  if (!llvm::pred_empty(block)) return;
  CreateUnreachable();
  ClearInsertionPoint();
}

void Builder::branch(Value* condition, BasicBlock* yes, BasicBlock* no, Odds odds) {
  llvm::MDBuilder metadata(getContext());
  CreateCondBr(condition, yes, no,
               odds == Odds::Even ? nullptr : metadata.createBranchWeights(odds == Odds::Likely ? 16 : 1 << 14, 1));
  ClearInsertionPoint();
}

void Builder::require(Value* condition, BasicBlock* otherwise, Odds odds) {
  if (is_known(condition, true)) return;
  BasicBlock* next = block("then");
  branch(condition, next, otherwise, odds);
  resume(next);
}

Value* Builder::select_path(Value* condition, Odds odds, llvm::function_ref<Value*()> yes,
                            llvm::function_ref<Value*()> no) {
  if (is_known(condition, true) || is_known(condition, false)) return is_known(condition, true) ? yes() : no();
  BasicBlock* other = block(odds == Odds::AlmostCertain ? "cold" : "else");
  BasicBlock* joined = block("joined");
  require(condition, other, odds);
  Value* first = yes();
  BasicBlock* first_end = GetInsertBlock();
  jump(joined);
  resume(other);
  Value* second = no();
  BasicBlock* second_end = GetInsertBlock();
  resume(joined);
  if (first == nullptr) return nullptr;
  llvm::PHINode* result = CreatePHI(first->getType(), 2);
  result->addIncoming(first, first_end);
  result->addIncoming(second, second_end);
  return result;
}

void Builder::take_path(Value* condition, Odds odds, llvm::function_ref<void()> yes, llvm::function_ref<void()> no) {
  const auto without_value = [](llvm::function_ref<void()> path) { return [path] { return path(), nullptr; }; };
  select_path(condition, odds, without_value(yes), without_value(no));
}

void Builder::repeat(Value* start, Value* stop, int64_t step, llvm::function_ref<void(Value*)> body) {
  const auto* first = llvm::dyn_cast<llvm::ConstantInt>(start);
  const auto* last = llvm::dyn_cast<llvm::ConstantInt>(stop);
  if (first != nullptr && last != nullptr && first->getSExtValue() + step >= last->getSExtValue()) return body(start);
  BasicBlock* before = GetInsertBlock();
  BasicBlock* head = block("repeat");
  resume(head);
  llvm::PHINode* index = CreatePHI(start->getType(), 2);
  index->addIncoming(start, before);
  body(index);
  if (!is_reachable()) return;
  Value* next = CreateNSWAdd(index, llvm::ConstantInt::get(index->getType(), step));
  index->addIncoming(next, GetInsertBlock());
  require(CreateICmpSGE(next, stop), head);
}

void Builder::for_each_lane(Value* bits, llvm::function_ref<void(Value*)> body) {
  if (bits == full_bits()) return repeat(getInt64(0), getInt64(width_), 1, body);
  BasicBlock* done = block("lanes.done");
  require(CreateIsNotNull(bits), done);
  BasicBlock* before = GetInsertBlock();
  BasicBlock* head = block("lane");
  resume(head);
  llvm::PHINode* left = CreatePHI(getInt32Ty(), 2);
  left->addIncoming(bits, before);
  Value* lane = CreateZExt(CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, getTrue()), getInt64Ty());
  if (current_lane != nullptr) CreateStore(lane, current_lane);
  body(lane);
  Value* next = CreateAnd(left, CreateSub(left, getInt32(1)));
  left->addIncoming(next, GetInsertBlock());
  branch(CreateIsNotNull(next), head, done, Odds::Likely);
  resume(done);
}

llvm::AllocaInst* Builder::slot(llvm::Type* type) {
  auto* slot = llvm::cast<llvm::AllocaInst>(once([&] { return CreateAlloca(type); }));
  slot->setAlignment(std::clamp(slot->getAlign(), llvm::Align(16), llvm::Align(vector_bits_ / 8)));
  return slot;
}

Value* Builder::once(llvm::function_ref<Value*()> make) {
  const InsertPointGuard guard(*this);
  SetInsertPoint(entry_->getTerminator());
  return make();
}

Value* Builder::stage(Value* vector) {
  llvm::AllocaInst* staged = slot(vector->getType());
  // Volatile, or LLVM would take the vector apart with shuffles, which is slower than loading its lanes.
  CreateAlignedStore(vector, staged, staged->getAlign(), true);
  return staged;
}

Value* Builder::lane_of(Value* staged, llvm::Type* element, Value* lane) {
  return CreateLoad(element, CreateGEP(element, staged, lane));
}

Value* Builder::constant_data(const void* bytes, size_t size) {
  llvm::Constant* contents =
      llvm::ConstantDataArray::getRaw({static_cast<const char*>(bytes), size}, size, getInt8Ty());
  auto* data =
      new llvm::GlobalVariable(module(), contents->getType(), true, llvm::GlobalValue::PrivateLinkage, contents);
  data->setAlignment(llvm::Align(16));
  return data;
}

Value* Builder::call_host(const char* name, llvm::Type* result, llvm::ArrayRef<Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (Value* argument : arguments) types.push_back(argument->getType());
  llvm::CallInst* call =
      CreateCall(module().getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
  call->setDoesNotThrow();
  return call;
}

Value* Builder::call_cold(const char* name, llvm::Type* result, llvm::ArrayRef<Value*> arguments) {
  llvm::SmallVector<Value*, 8> all = {module().getOrInsertFunction(name, getVoidTy()).getCallee()};
  llvm::append_range(all, arguments);
  auto* call = llvm::cast<llvm::CallInst>(call_host(result->isFPOrFPVectorTy() ? kColdMathsCallName : kColdCallName,
                                                    result->isVoidTy() ? getInt64Ty() : result, all));
  call->addParamAttr(0, llvm::Attribute::Nest);
  call->addFnAttr(llvm::Attribute::get(getContext(), "no_caller_saved_registers"));
  return call;
}

llvm::MDNode* Builder::region_tag(const std::string& region) {
  llvm::MDBuilder metadata(getContext());
  llvm::MDNode* type = metadata.createTBAAScalarTypeNode(region, metadata.createTBAARoot("lanewise"));
  return metadata.createTBAAStructTagNode(type, type, 0);
}

}  // namespace lanewise::cpu
