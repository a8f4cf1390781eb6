# Generated 2027-01-04 from:
# recipes/NOCASA/scoring/hparams/e2e_r.yaml
# yamllint disable
# ############################################################################
# E2E-R, the Siamese scorer, on NOCASA 2025, with the paper's settings.
# docs/training.md explains each key.
# ############################################################################

seed: 1234
output_folder: results/e2e_r
save_folder: results/e2e_r/save
cache_folder: results/e2e_r/cache          # null caches nothing

# ################################### Data ###################################
data_folder: tests/samples/NOCASA
skip_prep: false
scale: [1, 2, 3, 4, 5]
restore_letters: true  # oe, ae and aa become the Norwegian letters
dev_share: 0.2  # of the training speakers
train_on_all: false  # the paper's final run: dev is trained on too
trim_silence: true  # the paper keeps whole clips, which are mostly silence
speech_threshold: 0.5

# Pseudo-speakers, if there is no speakers.csv. The paper's model is the file
# voxblink2_samresnet34_ft.onnx, from Wespeaker.
speaker_model: speechbrain/spkrec-ecapa-voxceleb
min_speakers: 40
max_speakers: 45
speaker_pruning: 0.01

# ################################### Model ##################################
# The model folder of a recogniser
backbone: tests/samples/recognizer
frozen_layers: 0
gradient_checkpointing: false
tower_dim: 8
comparison_dim: 8

# ################################# Training #################################
number_of_epochs: 2
batch_size: 2
grad_accumulation_factor: 1
eval_batch_size: 16
num_workers: 0
lr: 0.0002
decoder_lr: 0.0002
backbone_lr: 0.000003
annealing_factor: 0.8
backbone_annealing_factor: 0.9
improvement_threshold: 2       # of dev MAE
ordinal_loss: true
ordinal_alpha: 0.5
class_weights: false
precision: fp32  # or bf16, or on a GPU fp16
ckpt_interval_minutes: 15

# ################### Augmentation: none, as in the paper ####################
speeds: &id001 [100]

time_mask_prob: 0.0  # the chance that a block starts at a frame
time_mask_width: 10
feature_mask_prob: 0.0
feature_mask_width: 64

# ######################### Beyond the paper: all off ########################
mismatch_prob: 0.0

# ################################## Wiring ##################################

pseudo_speakers: !new:speechbrain_nocasa.speakers.PseudoSpeakers
  embedder: !name:speechbrain_nocasa.speakers.embedding.load_embedder
    source: speechbrain/spkrec-ecapa-voxceleb
  fewest: 40
  most: 45
  pruning: 0.01
  seed: 1234
  cache_folder: results/e2e_r/cache

loss: &id002 !name:speechbrain_nocasa.losses.ScoringLoss
  ordinal: true
  alpha: 0.5
  weighted: false

speed_perturb: &id003 !new:speechbrain_nocasa.lobes.augment.SpeedPerturbation
  speeds: *id001
masking: !new:speechbrain_nocasa.lobes.augment.BlockMasking
  time_start_prob: 0.0
  time_width: 10
  feature_start_prob: 0.0
  feature_width: 64

opt_class: &id004 !name:torch.optim.Adam
  fused: true

schedules: &id005
  head: !new:speechbrain_nocasa.brains.schedules.NewBob
    initial_value: 0.0002
    annealing_factor: 0.8
    improvement_threshold: 2
  decoder: !new:speechbrain_nocasa.brains.schedules.NewBob
    initial_value: 0.0002
    annealing_factor: 0.8
    improvement_threshold: 2
  backbone: !new:speechbrain_nocasa.brains.schedules.NewBob
    initial_value: 0.000003
    annealing_factor: 0.9
    improvement_threshold: 2

model:
  encoder: !name:speechbrain_nocasa.lobes.encoder.CTCEncoder
    frozen_layers: 0
    gradient_checkpointing: false
  scorer: !name:speechbrain_nocasa.brains.new_scorers.siamese_scorer
    tower_dim: 8
    comparison_dim: 8

brain: !name:speechbrain_nocasa.brains.scoring.ScoringBrain
  loss_class: *id002
  augment: *id003
  mismatch_prob: 0.0
  opt_class: *id004
  schedules: *id005
  batch_size: 2
  eval_batch_size: 16
  num_workers: 0
  output_folder: results/e2e_r
  save_folder: results/e2e_r/save
  cache_folder: results/e2e_r/cache
  seed: 1234
