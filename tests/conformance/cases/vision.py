"""Pools, resizes, warps and the operators that pick boxes."""

import struct

import numpy as np

from conformance import QUANTIZED, WHOLE_BYTE, Quant, case

TYPES = ["float32", *QUANTIZED]


def pool_geometry(g, axes):
    size, strides, padding = g.ints(axes, 1, 4), g.ints(axes, 1, 3), g.choice("SAME", "VALID")
    extents = [(each if padding == "VALID" else 1) + g.int(0, 6) for each in size]
    return size, strides, padding, [g.int(1, 2), *extents, g.choice(1, 3, 8, 70)]


def windows(shape, size, strides, padding):
    """The extents of a pool's output, and the slices of the input that each position covers."""
    axes = []
    for extent, width, stride in zip(shape[1:-1], size, strides, strict=True):
        count = -(-(extent if padding == "SAME" else extent - width + 1) // stride)
        before = max((count - 1) * stride + width - extent, 0) // 2
        starts = np.arange(count) * stride - before
        axes.append([slice(max(start, 0), start + width) for start in starts])
    extents = [len(axis) for axis in axes]
    return extents, [[axis[i] for axis, i in zip(axes, at)] for at in np.ndindex(*extents)]


def pooled(values, size, strides, padding, reduce):
    extents, boxes = windows(values.shape, size, strides, padding)
    axes = tuple(range(1, values.ndim - 1))
    results = np.stack([reduce(values[(slice(None), *box)], axis=axes) for box in boxes], axis=1)
    return results.reshape(len(values), *extents, -1)


def tf_attributes(size, strides, padding):
    return {"ksize": [1, *size, 1], "strides": [1, *strides, 1], "padding": padding}


def raw_pool_options(size, strides, padding="SAME"):
    words = [1 if padding == "SAME" else 2, *strides[::-1], *size[::-1]]
    return struct.pack("<10i", *words, *[0] * 5)


def pool_2d(g, op, dtype, activation):
    size, strides, padding, shape = pool_geometry(g, 2)
    options = {"filter_height": size[0], "filter_width": size[1], "padding": padding}
    options |= {"stride_h": strides[0], "stride_w": strides[1], "activation": activation}
    g.op(op, [g.input(dtype, shape)], **options)
    return size, strides, padding


@case(op=["AVERAGE_POOL_2D", "MAX_POOL_2D"], dtype=TYPES, seeds=6)
def pool(g, op, dtype):
    pool_2d(g, op, dtype, g.activation())


@case(op=["AVERAGE_POOL_2D", "MAX_POOL_2D"], seeds=2)
def float16_pool(g, op):
    geometry = pool_2d(g, op, "float16", "RELU")
    result = pooled(g.inputs[0].real, *geometry, np.max if op == "MAX_POOL_2D" else np.mean)
    g.expect(result.clip(0))


@case
def l2_pool(g):
    pool_2d(g, "L2_POOL_2D", "float32", g.activation())


@case(seeds=1)
def average_of_a_large_window(g):  # Upstream's 32-bit sum wraps.
    x = g.input("int16", data=np.full([1, 300, 300, 1], 32000), q=Quant(1.0))
    options = {"filter_height": 300, "filter_width": 300, "stride_h": 1, "stride_w": 1}
    g.op("AVERAGE_POOL_2D", [x], padding="VALID", **options)
    g.expect([[[[32000]]]])


@case(seeds=1)
def max_pool_skips_nan(g):
    x = g.input("float32", data=np.reshape([np.nan, 1, 2, np.nan, -np.inf, -np.inf], [1, 1, 6, 1]))
    g.op("MAX_POOL_2D", [x], filter_height=1, filter_width=2, stride_h=1, stride_w=2)
    g.expect(np.reshape([1, 2, -np.inf], [1, 1, 3, 1]))


@case(op=["AvgPool3D", "MaxPool3D"], dtype=["float32", "qint8", "qint16"], seeds=3)
def pool_3d(g, op, dtype):
    *geometry, shape = pool_geometry(g, 3)
    x = g.input(dtype, shape)
    g.op(op, [x], custom={**tf_attributes(*geometry), "data_format": "NDHWC"})
    result = pooled(x.data.astype(np.float64), *geometry, np.mean if op == "AvgPool3D" else np.max)
    g.expect(result if dtype == "float32" else np.trunc(result + np.copysign(0.5, result)))


@case
def max_pool_with_argmax(g):
    *geometry, shape = pool_geometry(g, 2)
    x = g.input("float32", data=g.values("int8", shape, -3, 3))
    outputs = [g.like(x), g.result("int32")]
    g.op("MaxPoolWithArgmax", [x], outputs, custom=tf_attributes(*geometry))
    # The greatest of these keys is the first of the greatest values.
    count = x.data[0].size
    keys = x.data.astype(np.int64) * count - np.arange(count).reshape(shape[1:])
    offsets = -pooled(keys, *geometry, np.max) % count
    g.expect(pooled(x.data, *geometry, np.max), offsets)


@case(oracle="tf-xnnpack")
def mediapipe_pool_and_unpool(g):
    size, pooled_size, channels = g.ints(2, 2, 3), g.ints(2, 1, 4), g.int(1, 9)
    x = g.input("float32", [1, *np.multiply(size, pooled_size), channels])
    small = [1, *pooled_size, channels]
    options = raw_pool_options(size, size)
    pair = g.op("MaxPoolingWithArgmax2D", [x], [g.like(x, small), g.like(x, small)], custom=options)
    g.outputs = [pair[0], g.op("MaxUnpooling2D", pair, g.like(x, x.shape), custom=options)]


@case(seeds=1)
def mediapipe_positions_are_taps(g):
    x = g.input("float32", data=np.reshape([1, 2, 5, 5, 9, 0, 5, 3], [1, 2, 4, 1]))
    options = raw_pool_options([2, 2], [2, 2])
    g.op("MaxPoolingWithArgmax2D", [x], [g.like(x), g.like(x)], custom=options)
    g.expect([[[[9], [5]]]], [[[[2.1], [0.1]]]])


@case(seeds=1)
def unpool_by_offset(g):
    operands = [g.input("float32", data=[[[[5], [7]]]]), g.input("int32", data=[[[[3], [2]]]])]
    g.op("MaxUnpooling2D", operands, custom=raw_pool_options([2, 2], [1, 1], "VALID"))
    g.expect(np.reshape([0, 0, 7, 5, 0, 0], [1, 2, 3, 1]))


@case(position=[("float32", 4), ("float32", -1), ("float32", np.nan), ("int32", 4), ("int32", -1)])
def unpool_checks_positions(g, position):
    dtype, value = position
    operands = [g.input("float32", [1, 1, 1, 1]), g.input(dtype, data=[[[[value]]]])]
    g.op("MaxUnpooling2D", operands, custom=raw_pool_options([2, 2], [2, 2]))
    g.rejects("position .* is outside")


@case(op=["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"], dtype=TYPES, seeds=10)
def resize(g, op, dtype):
    flags = [(False, False), (True, False), (False, True)]
    corners, centers = g.choice(*flags, *([] if op == "RESIZE_BILINEAR" else [(True, True)]))
    x = g.input(dtype, [g.int(1, 2), *g.ints(2, 1, 9), g.int(1, 20)])
    size = g.operand("int32", data=g.ints(2, 1, 20))
    g.op(op, [x, size], align_corners=corners, half_pixel_centers=centers)


@case(dtype=WHOLE_BYTE, seeds=1)
def nearest_moves_any_type(g, dtype):
    x = g.input(dtype, [1, 2, 3, 2])
    g.op("RESIZE_NEAREST_NEIGHBOR", [x, g.const("int32", data=[4, 9])])
    g.expect(x.data.repeat(2, axis=1).repeat(3, axis=2))


@case(seeds=1)
def steep_bilinear_stays_inside(g):  # The rounded step overshoots, and upstream reads past the end.
    x = g.input("int8", data=[[[[7]]]], q=Quant(1.0))
    g.op("RESIZE_BILINEAR", [x, g.const("int32", data=[1, 2000])])
    g.expect(np.full([1, 1, 2000, 1], 7))


@case(oracle="tf-builtin")  # The reference kernel leaves out the last channel of each window.
def local_response_normalization(g):
    options = {"radius": g.int(0, 4), "bias": g.uniform(0.5, 2), "alpha": g.uniform(0.1, 1)}
    x = g.input("float32", g.shape(4, high=7))
    g.op("LOCAL_RESPONSE_NORMALIZATION", [x], beta=g.choice(0.5, 0.75, 1.0), **options)


def suppress(g, boxes, scores, count, overlap, least, sigma=None):
    thresholds = [overlap, least] + ([] if sigma is None else [sigma])
    operands = [g.input("float32", data=boxes), g.input("float32", data=scores)]
    operands += [g.operand("int32", data=count), *(g.const("float32", data=t) for t in thresholds)]
    outputs = [g.result("int32"), *([] if sigma is None else [g.result("float32")])]
    name = "NON_MAX_SUPPRESSION_V4" if sigma is None else "NON_MAX_SUPPRESSION_V5"
    g.op(name, operands, [*outputs, g.result("int32")])


@case(sigma=[None, 0.0, 0.5], seeds=6)
def non_max_suppression(g, sigma):
    count = g.int(1, 60)
    boxes, scores = g.rng.random([count, 4]), g.rng.random(count)
    suppress(g, boxes, scores, g.int(1, 30), g.uniform(0.1, 0.9), g.uniform(0, 0.5), sigma)


@case(seeds=1)
def equal_scores_go_by_index(g):  # Upstream's order depends on its C++ library.
    suppress(g, [[i, 0, i + 1, 1] for i in range(6)], [1] * 6, 6, 0.5, 0)
    g.expect(range(6), 6)


@case(seeds=1)
def box_without_area_is_picked_once(g):  # Upstream picks it again and again.
    suppress(g, [[0, 0, 1, 1], [3, 3, 3, 3]], [0.5, 0.9], 3, 0.5, 0)
    g.expect([1, 0, 0], 2)


@case(seeds=1)
def negative_sigma(g):
    suppress(g, [[0, 0, 1, 1]], [1], 1, 0.5, 0, -1)
    g.rejects("sigma -1 must not be negative")


def detect(g, operands, **options):
    defaults = {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    defaults |= {"max_classes_per_detection": 1, "nms_score_threshold": 0.1}
    defaults |= {"max_detections": 3, "nms_iou_threshold": 0.5}
    outputs = [g.result("float32") for _ in range(4)]
    return g.op("TFLite_Detection_PostProcess", operands, outputs, custom=defaults | options)


@case(dtype=["float32", "quint8"], per_class=[False, True], seeds=8)
def detection_postprocess(g, dtype, per_class):
    anchors, classes = g.int(100, 300), g.choice(1, 3, 17, 40)
    unit = Quant(1 / 256) if dtype == "quint8" else None
    limits = {} if unit else {"low": 0, "high": 1}
    operands = [
        g.input(dtype, [1, anchors, g.int(4, 5)]),
        g.input(dtype, [1, anchors, classes + g.int(0, 1)], q=unit, **limits),
        g.const(dtype, [anchors, 4], q=unit, **limits),
    ]
    # Upstream writes spare outputs only per class, so the other form must fill them all.
    options = {"max_detections": g.int(1, 60 if per_class else 12), "use_regular_nms": per_class}
    options |= {"detections_per_class": g.int(1, 8), "nms_iou_threshold": g.uniform(0.2, 0.6)}
    options["nms_score_threshold"] = g.choice(0.0, 0.97 if per_class else 0.3)
    detect(g, operands, num_classes=classes, **options)


@case(dtype=["float32", "int8"], seeds=1)
def detection_with_two_classes_each(g, dtype):
    q = Quant(1 / 8, -3) if dtype == "int8" else None

    def operand(real):
        return g.input(dtype, data=np.multiply(real, 8) - 3 if q else real, q=q)

    anchors = [[1, 1, 2, 2], [1, 1.125, 2, 2], [5, 5, 2, 2]]
    scores = [[0.25, 0.875, 0.5], [0.75, 0, 0], [0.375, 0.125, 0.375]]
    operands = [operand(np.zeros([1, 3, 4])), operand([scores]), operand(anchors)]
    detect(g, operands, num_classes=3, max_classes_per_detection=2)
    boxes = [[0, 0, 2, 2]] * 2 + [[4, 4, 6, 6]] * 2 + [[0] * 4] * 2
    g.expect([boxes], [[1, 2, 0, 2, 0, 0]], [[0.875, 0.5, 0.375, 0.375, 0, 0]], [2])


BAD_DETECTIONS = {
    "classes": ({"num_classes": 1}, 5, "by 1 classes, or one more"),
    "anchors": ({"num_classes": 3}, 4, "the anchors must have shape"),
    "overlap": ({"num_classes": 3, "nms_iou_threshold": 1.5}, 5, "at most 1"),
    "count": ({"num_classes": 3, "max_detections": -1}, 5, "extent would be -1"),
}


@case(fault=list(BAD_DETECTIONS), seeds=1)
def bad_detection(g, fault):
    options, anchors, message = BAD_DETECTIONS[fault]
    detect(g, [g.input("float32", s) for s in ([1, 5, 4], [1, 5, 3], [anchors, 4])], **options)
    g.rejects(message)


def affine(rows):
    matrix = np.eye(4)
    matrix[:2, [0, 1, 3]] = rows
    return matrix[None]


@case(coordinates=[2, 3], seeds=2)
def transform_landmarks(g, coordinates):
    points = g.input("float32", [1, g.int(1, 9), coordinates])
    rows = g.values("float32", [2, 3])
    g.op("TransformLandmarks", [points, g.input("float32", data=affine(rows))])
    moved = points.real
    moved[..., :2] = moved[..., :2] @ rows[:, :2].T + rows[:, 2]
    g.expect(moved)


CROP = {"left_rotation_idx": 0, "right_rotation_idx": 1, "subset_idxs": [0, 1, 2]}
CROP |= {"output_width": 16, "output_height": 8, "scale_x": 1.5, "scale_y": 2.0}


@case
def landmarks_to_transform_matrix(g):
    """Three corners of a turned rectangle give the map from the crop onto it, with margins."""
    angle, width, height = g.uniform(-3, 3), g.uniform(1, 3), g.uniform(1, 3)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    centre = g.values("float32", [2])
    corners = np.array([[-1, -1], [1, -1], [1, 1], [9, 9]]) * [width / 2, height / 2]
    points = np.column_stack([corners @ turn.T + centre, np.ones(4)])
    g.op("Landmarks2TransformMatrix", [g.input("float32", data=[points])], custom=CROP)
    linear = turn * [1.5 * width / 16, 2 * height / 8]
    g.expect(affine(np.column_stack([linear, centre - linear @ [8, 4]])))


@case(seeds=1)
def landmark_out_of_range(g):
    g.op("Landmarks2TransformMatrix", [g.input("float32", [1, 2, 3])], custom=CROP)
    g.rejects("landmark 2 is not one of the 2 given")


def surface(g):
    """A function of (y, x) that bilinear sampling reproduces, and an image of it."""
    terms = g.values("float32", [4, 3])

    def at(y, x):
        return np.stack([np.ones_like(x), x, y, x * y], -1) @ terms

    g.magnitude = 50
    return at, g.input("float32", data=[at(*np.indices([5, 7], float))])


@case
def transform_tensor_bilinear(g):
    at, image = surface(g)
    rows = g.values("int8", [2, 3], -2, 10) / 8
    operands = [image, g.input("float32", data=affine(rows))]
    g.op("TransformTensorBilinear", operands, custom={"output_height": 4, "output_width": 6})
    row, column = np.indices([4, 6]) + 0.5
    x, y = (a * column + b * row + c - 0.5 for a, b, c in rows)
    inside = (x >= 0) & (x <= 6) & (y >= 0) & (y <= 4)
    g.expect([at(y, x) * inside[..., None]])


@case
def dense_image_warp(g):
    at, image = surface(g)
    flow = g.input("float32", [1, 5, 7, 2])
    g.op("DenseImageWarp", [image, flow])
    y, x = np.indices([5, 7]) - np.moveaxis(flow.real[0], -1, 0)
    g.expect([at(y.clip(0, 4), x.clip(0, 6))])


BOTH_CENTRES = {"align_corners": True, "half_pixel_centers": True}
BAD_RESIZES = {
    "empty size": ([1, 2, 2, 1], [0, 2], {}, "positive height and width"),
    "empty input": ([1, 0, 2, 1], [2, 2], {}, "has no pixels"),
    "both centres": ([1, 2, 2, 1], [2, 2], BOTH_CENTRES, "exclude each other"),
}


@case(fault=list(BAD_RESIZES), seeds=1)
def bad_resize(g, fault):
    shape, size, options, message = BAD_RESIZES[fault]
    g.op("RESIZE_BILINEAR", [g.input("float32", shape), g.input("int32", data=size)], **options)
    g.rejects(message)


@case(seeds=1)
def pool_needs_a_window(g):
    g.op("MAX_POOL_2D", [g.input("float32", [1, 2, 2, 1])], stride_h=1, stride_w=1)
    g.rejects("must all be positive")


@case(seeds=1)
def pool_3d_needs_three_axes(g):
    attributes = tf_attributes([2, 2], [1, 1], "SAME")
    g.op("MaxPool3D", [g.input("float32", [1, 2, 2, 2, 1])], custom=attributes)
    g.rejects("ksize must be 5 numbers")
