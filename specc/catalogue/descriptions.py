"""One line about each of Keras's kinds, for editors' hover text and the reference page."""

import re

# `1D`, `2D` and `3D` are left off the names.
_LINES = {
    "layer": """
Activation: Applies an activation function.
ActivityRegularization: Adds a penalty on the size of what passes through.
AdaptiveAveragePooling: Averages down to a given output size.
AdaptiveMaxPooling: Takes maxima down to a given output size.
Add: Adds tensors of one shape.
AdditiveAttention: Attention scored by the tanh of query plus key.
AlphaDropout: Dropout that keeps mean and variance, for selu networks.
Attention: Attention scored by the dot product of query and key.
AugMix: Blends chains of random image changes while training.
AutoContrast: Stretches each image over the whole range of values.
Average: Averages tensors of one shape.
AveragePooling: Shrinks by averaging each window.
BatchNormalization: Normalises each feature over the batch, and keeps running statistics.
Bidirectional: Runs a recurrent layer in both directions.
CategoryEncoding: Turns integers into one-hot, multi-hot or count vectors.
CenterCrop: Cuts the middle out of each image.
Concatenate: Joins tensors along an axis.
ContrastLimitedAdaptiveHistogramEqualization: Evens out contrast tile by tile.
Conv: Convolution.
ConvTranspose: Transposed convolution, which enlarges.
ConvLSTM: An LSTM whose gates are convolutions.
Cropping: Cuts off the edges.
CutMix: Pastes patches between the images of a batch while training.
Dense: A fully connected layer.
DepthwiseConv: Convolves each channel by itself.
Discretization: Turns numbers into the index of their bin.
Dot: The dot product of two tensors, row by row.
Dropout: Zeroes a share of the values while training.
ELU: The exponential linear unit.
EinsumDense: A fully connected layer described by an einsum equation.
Embedding: Looks up a trainable vector for each integer id.
Flatten: Turns each row into one vector.
GRU: A gated recurrent unit over a sequence.
GRUCell: One step of a GRU, for RNN.
GaussianDropout: Multiplies by noise around 1 while training.
GaussianNoise: Adds noise while training.
GlobalAveragePooling: Averages each channel over all positions.
GlobalMaxPooling: Takes each channel's maximum over all positions.
GroupNormalization: Normalises groups of channels within each row.
GroupedQueryAttention: Multi-head attention in which query heads share keys and values.
HashedCrossing: Hashes a pair of categories into one bin.
Hashing: Hashes categories into bins.
Identity: Passes its input on.
IntegerLookup: Maps integers to their place in a vocabulary.
LSTM: Long short-term memory over a sequence.
LSTMCell: One step of an LSTM, for RNN.
LayerNormalization: Normalises the features of each row.
LeakyReLU: ReLU with a slope below zero.
Masking: Marks the steps that hold only a padding value.
Maximum: The largest of tensors of one shape.
MaxPooling: Shrinks by taking each window's maximum.
MelSpectrogram: Turns audio into a mel spectrogram.
Minimum: The smallest of tensors of one shape.
MixUp: Blends the images of a batch while training.
Mosaic: Tiles four images of a batch into one while training.
MultiHeadAttention: Attention with several heads; give `from` a query and a value.
Multiply: Multiplies tensors of one shape.
Normalization: Standardises with a given mean and variance.
PReLU: ReLU with a trainable slope below zero.
Permute: Reorders the axes.
Pipeline: Applies preprocessing layers in turn.
RMSNormalization: Divides each row by its root mean square.
RNN: Runs a cell over a sequence.
RandAugment: Applies a few random image changes while training.
RandomBrightness: Brightens or darkens images while training.
RandomColorDegeneration: Fades colours while training.
RandomColorJitter: Varies brightness, contrast, saturation and hue while training.
RandomContrast: Varies contrast while training.
RandomCrop: Cuts a random window out of images while training.
RandomElasticTransform: Warps images smoothly while training.
RandomErasing: Blanks a patch of each image while training.
RandomFlip: Mirrors images while training.
RandomGaussianBlur: Blurs images while training.
RandomGrayscale: Turns some images grey while training.
RandomHue: Shifts hue while training.
RandomInvert: Inverts some images while training.
RandomPerspective: Tilts images while training.
RandomPosterization: Lowers colour depth while training.
RandomRotation: Rotates images while training, by a fraction of a full turn.
RandomSaturation: Varies saturation while training.
RandomSharpness: Sharpens or softens images while training.
RandomShear: Shears images while training.
RandomTranslation: Shifts images while training.
RandomZoom: Zooms images while training.
ReLU: The rectified linear unit, with an optional cap.
RepeatVector: Repeats a vector into a sequence.
Rescaling: Multiplies by a scale and adds an offset.
Reshape: Gives each row another shape.
Resizing: Resizes images.
ReversibleEmbedding: An embedding that can also project back to its ids.
STFTSpectrogram: Turns a signal into a short-time Fourier spectrogram.
SeparableConv: A depthwise convolution followed by a pointwise one.
SimpleRNN: A plain recurrent layer.
SimpleRNNCell: One step of a SimpleRNN, for RNN.
Softmax: Turns scores into probabilities along an axis.
Solarization: Inverts the pixels above a threshold while training.
SpatialDropout: Drops whole channels while training.
SpectralNormalization: Keeps a layer's largest singular value at 1.
StackedRNNCells: Several cells that act as one, for RNN.
StringLookup: Maps strings to their place in a vocabulary.
Subtract: The first tensor minus the second.
TernaryDense: A fully connected layer with weights of -1, 0 or 1.
TextVectorization: Turns text into token ids with a given vocabulary.
TimeDistributed: Applies one layer to each step of a sequence.
UnitNormalization: Scales each row to length 1.
UpSampling: Enlarges by repeating or interpolating.
ZeroPadding: Pads the edges with zeros.""",
    "optimizer": """
Adadelta: Scales steps by running averages of gradients and updates.
Adafactor: Adaptive steps with factored, smaller state.
Adagrad: Shrinks each weight's step as its gradients add up.
Adam: Adaptive steps with momentum; the default.
AdamW: Adam with decoupled weight decay.
Adamax: Adam with the infinity norm.
Ftrl: Follow the regularised leader, for sparse linear models.
Lamb: Adam with a trust ratio per layer, for large batches.
Lion: Steps by the sign of the momentum.
Muon: Orthogonalises the momentum of weight matrices.
Nadam: Adam with Nesterov momentum.
RMSprop: Divides by a running average of the gradient's size.
SGD: Gradient descent, with optional momentum.
ScheduleFreeAdamW: AdamW that averages its iterates in place of a schedule.""",
    "schedule": """
CosineDecay: Falls along half a cosine, after an optional warm-up.
CosineDecayRestarts: Cosine decay that starts again and again.
ExponentialDecay: Multiplies by a rate every so many steps.
InverseTimeDecay: Falls as one over the step count.
PiecewiseConstantDecay: A fixed rate between each pair of boundaries.
PolynomialDecay: Falls along a polynomial to an end rate.""",
    "score": """
AUC: The area under the ROC or precision-recall curve.
Accuracy: How often the output equals the target exactly; `accuracy` is usually meant.
BinaryAccuracy: How often a thresholded probability matches a 0 or 1.
BinaryCrossentropy: Cross-entropy for targets of 0 or 1.
BinaryFocalCrossentropy: Binary cross-entropy that stresses hard rows.
BinaryIoU: Intersection over union for thresholded probabilities.
CTC: Connectionist temporal classification, for unaligned sequences.
CategoricalAccuracy: How often the best class matches a one-hot target.
CategoricalCrossentropy: Cross-entropy for one-hot targets.
CategoricalFocalCrossentropy: One-hot cross-entropy that stresses hard rows.
CategoricalGeneralizedCrossEntropy: A cross-entropy for class ids that tolerates wrong labels.
CategoricalHinge: The hinge for one-hot targets.
Circle: Pulls embeddings of one class together and pushes others apart.
ConcordanceCorrelation: Agreement of output and target in correlation, mean and scale.
CosineSimilarity: The cosine between output and target; negated as a loss.
Dice: One minus the overlap of two masks.
F1Score: The harmonic mean of precision and recall.
FBetaScore: A weighted harmonic mean of precision and recall.
FalseNegatives: The count of missed positives.
FalsePositives: The count of false alarms.
Hinge: The margin loss for targets of -1 or 1.
Huber: Squared error near zero, absolute error beyond `delta`.
IoU: Intersection over union for chosen classes.
KLDivergence: The divergence of the output's distribution from the target's.
LogCosh: The log of the hyperbolic cosine of the error.
LogCoshError: The log of the hyperbolic cosine of the error.
MeanAbsoluteError: The mean size of the error.
MeanAbsolutePercentageError: The mean error as a percentage of the target.
MeanIoU: Intersection over union, averaged over classes.
MeanSquaredError: The mean squared error.
MeanSquaredLogarithmicError: The mean squared error between logarithms.
OneHotIoU: Intersection over union for chosen classes of one-hot targets.
OneHotMeanIoU: Mean intersection over union for one-hot targets.
PearsonCorrelation: The linear correlation of output and target.
Poisson: The Poisson loss, for counts.
Precision: The share of predicted positives that are right.
PrecisionAtRecall: The best precision at a given recall.
R2Score: The share of the target's variance that is explained.
Recall: The share of positives that are found.
RecallAtPrecision: The best recall at a given precision.
RootMeanSquaredError: The root of the mean squared error.
SensitivityAtSpecificity: The best sensitivity at a given specificity.
SparseCategoricalAccuracy: How often the best class matches a class id.
SparseCategoricalCrossentropy: Cross-entropy for class ids.
SparseCategoricalFocalCrossentropy: Cross-entropy for class ids that stresses hard rows.
SparseTopKCategoricalAccuracy: How often a class id is among the best `k`.
SpecificityAtSensitivity: The best specificity at a given sensitivity.
SquaredHinge: The square of the hinge.
TopKCategoricalAccuracy: How often a one-hot target is among the best `k`.
TrueNegatives: The count of negatives that were left alone.
TruePositives: The count of positives that were found.
Tversky: Dice with its own weights for false positives and negatives.""",
    "callback": """
CSVLogger: Writes each epoch's logs to a file in the run folder.
EarlyStopping: Stops when the monitored value no longer improves.
LearningRateScheduler: Sets the rate each epoch from an expression of `epoch` and `lr`.
ModelCheckpoint: Saves the model or its weights in the run folder.
ReduceLROnPlateau: Lowers the rate when the monitored value no longer improves.
SwapEMAWeights: Evaluates with the optimizer's averaged weights.
TensorBoard: Writes logs for TensorBoard in the run folder.
TerminateOnNaN: Stops at a loss that is not finite.""",
    "initializer": """
Constant: One given value.
GlorotNormal: Normal, scaled by fan-in and fan-out.
GlorotUniform: Uniform, scaled by fan-in and fan-out.
HeNormal: Normal, scaled by fan-in, for ReLU.
HeUniform: Uniform, scaled by fan-in, for ReLU.
Identity: The identity matrix.
LecunNormal: Normal with a variance of one over fan-in.
LecunUniform: Uniform with a variance of one over fan-in.
Ones: All ones.
Orthogonal: A random orthogonal matrix.
RandomNormal: Normal, with a given mean and deviation.
RandomUniform: Uniform between two bounds.
STFT: The kernels of a short-time Fourier transform.
TruncatedNormal: Normal, cut at two deviations.
VarianceScaling: Random, with a variance that follows the weight's shape.
Zeros: All zeros.""",
    "regularizer": """
L1: Penalises absolute values.
L1L2: Penalises absolute values and squares.
L2: Penalises squares.
OrthogonalRegularizer: Penalises rows or columns that point the same way.""",
    "constraint": """
MaxNorm: Caps the length of each unit's weights.
MinMaxNorm: Keeps the length of each unit's weights in a range.
NonNeg: Keeps weights at zero or above.
UnitNorm: Keeps each unit's weights at length 1.""",
}
_DESCRIPTIONS = {
    family: dict(line.split(": ", 1) for line in lines.strip().splitlines())
    for family, lines in _LINES.items()
}


def describe(family: str, name: str) -> str:
    if family == "application":
        return f"The {name} image network. It takes pixels of 0 to 255 and preprocesses them itself."
    return _DESCRIPTIONS["score" if family in ("loss", "metric") else family][re.sub(r"\dD", "", name)]
