// Prints what a delegate and a client see of a model, reading the structs directly.

#include <stdio.h>

#include "tensorflow/lite/c/builtin_op_data.h"
#include "tensorflow/lite/c/c_api_experimental.h"

// Zero for a struct with pointers or unused entries, whose bytes are not comparable.
static size_t ParamsSize(int32_t code) {
  switch (code) {
    case kTfLiteBuiltinConv2d:
      return sizeof(TfLiteConvParams);
    case kTfLiteBuiltinDepthwiseConv2d:
      return sizeof(TfLiteDepthwiseConvParams);
    case kTfLiteBuiltinTransposeConv:
      return sizeof(TfLiteTransposeConvParams);
    case kTfLiteBuiltinConv3d:
    case kTfLiteBuiltinConv3dTranspose:
      return sizeof(TfLiteConv3DParams);
    case kTfLiteBuiltinFullyConnected:
      return sizeof(TfLiteFullyConnectedParams);
    case kTfLiteBuiltinBatchMatmul:
      return sizeof(TfLiteBatchMatMulParams);
    case kTfLiteBuiltinAveragePool2d:
    case kTfLiteBuiltinMaxPool2d:
    case kTfLiteBuiltinL2Pool2d:
      return sizeof(TfLitePoolParams);
    case kTfLiteBuiltinResizeBilinear:
      return sizeof(TfLiteResizeBilinearParams);
    case kTfLiteBuiltinResizeNearestNeighbor:
      return sizeof(TfLiteResizeNearestNeighborParams);
    case kTfLiteBuiltinAdd:
      return sizeof(TfLiteAddParams);
    case kTfLiteBuiltinSub:
      return sizeof(TfLiteSubParams);
    case kTfLiteBuiltinMul:
      return sizeof(TfLiteMulParams);
    case kTfLiteBuiltinDiv:
      return sizeof(TfLiteDivParams);
    case kTfLiteBuiltinLeakyRelu:
      return sizeof(TfLiteLeakyReluParams);
    case kTfLiteBuiltinGelu:
      return sizeof(TfLiteGeluParams);
    case kTfLiteBuiltinCast:
      return sizeof(TfLiteCastParams);
    case kTfLiteBuiltinFakeQuant:
      return sizeof(TfLiteFakeQuantParams);
    case kTfLiteBuiltinRandomUniform:
    case kTfLiteBuiltinRandomStandardNormal:
    case kTfLiteBuiltinMultinomial:
      return sizeof(TfLiteRandomParams);
    case kTfLiteBuiltinSoftmax:
      return sizeof(TfLiteSoftmaxParams);
    case kTfLiteBuiltinL2Normalization:
      return sizeof(TfLiteL2NormParams);
    case kTfLiteBuiltinLocalResponseNormalization:
      return sizeof(TfLiteLocalResponseNormParams);
    case kTfLiteBuiltinMean:
    case kTfLiteBuiltinSum:
    case kTfLiteBuiltinReduceProd:
    case kTfLiteBuiltinReduceMax:
    case kTfLiteBuiltinReduceMin:
    case kTfLiteBuiltinReduceAny:
    case kTfLiteBuiltinReduceAll:
      return sizeof(TfLiteReducerParams);
    case kTfLiteBuiltinArgMax:
      return sizeof(TfLiteArgMaxParams);
    case kTfLiteBuiltinArgMin:
      return sizeof(TfLiteArgMinParams);
    case kTfLiteBuiltinCumsum:
      return sizeof(TfLiteCumsumParams);
    case kTfLiteBuiltinReduceWindow:
      return sizeof(TfLiteReduceWindowParams);
    case kTfLiteBuiltinShape:
      return sizeof(TfLiteShapeParams);
    case kTfLiteBuiltinReshape:
      return sizeof(TfLiteReshapeParams);
    case kTfLiteBuiltinSqueeze:
      return sizeof(TfLiteSqueezeParams);
    case kTfLiteBuiltinConcatenation:
      return sizeof(TfLiteConcatenationParams);
    case kTfLiteBuiltinPack:
      return sizeof(TfLitePackParams);
    case kTfLiteBuiltinUnpack:
      return sizeof(TfLiteUnpackParams);
    case kTfLiteBuiltinSplit:
      return sizeof(TfLiteSplitParams);
    case kTfLiteBuiltinSplitV:
      return sizeof(TfLiteSplitVParams);
    case kTfLiteBuiltinStridedSlice:
      return sizeof(TfLiteStridedSliceParams);
    case kTfLiteBuiltinMirrorPad:
      return sizeof(TfLiteMirrorPaddingParams);
    case kTfLiteBuiltinSpaceToDepth:
      return sizeof(TfLiteSpaceToDepthParams);
    case kTfLiteBuiltinDepthToSpace:
      return sizeof(TfLiteDepthToSpaceParams);
    case kTfLiteBuiltinReverseSequence:
      return sizeof(TfLiteReverseSequenceParams);
    case kTfLiteBuiltinGather:
      return sizeof(TfLiteGatherParams);
    case kTfLiteBuiltinOneHot:
      return sizeof(TfLiteOneHotParams);
    case kTfLiteBuiltinSparseToDense:
      return sizeof(TfLiteSparseToDenseParams);
    case kTfLiteBuiltinUnique:
      return sizeof(TfLiteUniqueParams);
    case kTfLiteBuiltinEmbeddingLookupSparse:
      return sizeof(TfLiteEmbeddingLookupSparseParams);
    case kTfLiteBuiltinLshProjection:
      return sizeof(TfLiteLSHProjectionParams);
    case kTfLiteBuiltinSkipGram:
      return sizeof(TfLiteSkipGramParams);
    case kTfLiteBuiltinRnn:
      return sizeof(TfLiteRNNParams);
    case kTfLiteBuiltinUnidirectionalSequenceRnn:
      return sizeof(TfLiteSequenceRNNParams);
    case kTfLiteBuiltinBidirectionalSequenceRnn:
      return sizeof(TfLiteBidirectionalSequenceRNNParams);
    case kTfLiteBuiltinLstm:
      return sizeof(TfLiteLSTMParams);
    case kTfLiteBuiltinUnidirectionalSequenceLstm:
      return sizeof(TfLiteUnidirectionalSequenceLSTMParams);
    case kTfLiteBuiltinBidirectionalSequenceLstm:
      return sizeof(TfLiteBidirectionalSequenceLSTMParams);
    case kTfLiteBuiltinSvdf:
      return sizeof(TfLiteSVDFParams);
    case kTfLiteBuiltinIf:
      return sizeof(TfLiteIfParams);
    case kTfLiteBuiltinWhile:
      return sizeof(TfLiteWhileParams);
    case kTfLiteBuiltinCallOnce:
      return sizeof(TfLiteCallOnceParams);
    case kTfLiteBuiltinHashtable:
      return sizeof(TfLiteHashtableParams);
    default:
      return 0;
  }
}

static void PrintList(const TfLiteIntArray* list) {
  printf(" [");
  for (int i = 0; list && i < list->size; ++i) printf(" %d", list->data[i]);
  printf(" ]");
}

static void PrintBytes(const void* data, size_t size) {
  printf(" ");
  for (size_t i = 0; i < size; ++i) printf("%02x", ((const uint8_t*)data)[i]);
}

static void PrintTensor(const TfLiteTensor* tensor) {
  printf("tensor '%s' %s %a %d %d %d", tensor->name ? tensor->name : "",
         TfLiteTypeGetName(tensor->type), tensor->params.scale, tensor->params.zero_point,
         tensor->is_variable, tensor->buffer_handle);
  PrintList(tensor->dims);
  PrintList(tensor->dims_signature && tensor->dims_signature->size ? tensor->dims_signature
                                                                   : tensor->dims);
  if (tensor->allocation_type == kTfLiteMmapRo) {
    printf(" %zu", tensor->bytes);
    PrintBytes(tensor->data.raw, tensor->bytes < 8 ? tensor->bytes : 8);
  }
  if (tensor->quantization.type == kTfLiteAffineQuantization) {
    const TfLiteAffineQuantization* affine = tensor->quantization.params;
    printf(" axis %d", affine->scale->size > 1 ? affine->quantized_dimension : 0);
    PrintBytes(affine->scale->data, affine->scale->size * sizeof(float));
    PrintList(affine->zero_point);
  }
  for (int i = 0; tensor->sparsity && i < tensor->sparsity->dim_metadata_size; ++i) {
    const TfLiteDimensionMetadata* axis = &tensor->sparsity->dim_metadata[i];
    if (axis->format == kTfLiteDimDense) {
      printf(" dense %d", axis->dense_size);
    } else {
      PrintList(axis->array_segments);
      PrintList(axis->array_indices);
    }
  }
  printf("\n");
}

static TfLiteStatus PrintSubgraph(TfLiteContext* context, TfLiteDelegate* delegate) {
  TfLiteIntArray* plan = NULL;
  TF_LITE_ENSURE(context, delegate->flags == kTfLiteDelegateFlagsAllowDynamicTensors);
  TF_LITE_ENSURE_STATUS(context->GetExecutionPlan(context, &plan));
  for (int i = 0; i < plan->size; ++i) {
    TfLiteNode* node = NULL;
    TfLiteRegistration* kernel = NULL;
    TF_LITE_ENSURE_STATUS(context->GetNodeAndRegistration(context, plan->data[i], &node, &kernel));
    printf("node %d code %d v%d %s %d", plan->data[i], kernel->builtin_code, kernel->version,
           kernel->custom_name ? kernel->custom_name : "", node->might_have_side_effect);
    PrintList(node->inputs);
    PrintList(node->outputs);
    PrintList(node->intermediates);
    PrintBytes(node->builtin_data, ParamsSize(kernel->builtin_code));
    PrintBytes(node->custom_initial_data, node->custom_initial_data_size);
    printf("\n");
    for (int j = 0; j < node->inputs->size; ++j) {
      if (node->inputs->data[j] >= 0) PrintTensor(&context->tensors[node->inputs->data[j]]);
    }
  }
  return kTfLiteOk;
}

int main(int argc, char** argv) {
  TfLiteDelegate delegate = TfLiteDelegateCreate();
  delegate.Prepare = PrintSubgraph;
  delegate.flags = kTfLiteDelegateFlagsAllowDynamicTensors;
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreterOptionsAddDelegate(options, &delegate);
  TfLiteModel* model = TfLiteModelCreateFromFile(argv[argc - 1]);
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, options);
  if (!interpreter) return 1;
  for (int i = 0; i < TfLiteInterpreterGetOutputTensorCount(interpreter); ++i) {
    PrintTensor(TfLiteInterpreterGetOutputTensor(interpreter, i));
  }
  TfLiteInterpreterDelete(interpreter);
  TfLiteInterpreterOptionsDelete(options);
  TfLiteModelDelete(model);
  return 0;
}
