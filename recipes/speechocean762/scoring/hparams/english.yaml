# ############################################################################
# The English model, for train_english.py: two phone heads and an arbiter.
# README.md explains each key.
# ############################################################################

seed: 1234
output_folder: !ref results/english/<seed>
save_folder: !ref <output_folder>/save
cache_folder: !ref <output_folder>/cache  # null caches nothing
copies_folder: !ref <output_folder>/copies

# ################################### Data ###################################
data_folder: data
data_url: https://www.openslr.org/resources/101/speechocean762.tar.gz
speaker_table: null  # speaker and split, in place of the official split
word_table: word_segments.csv  # where to cut single words out
# The output folder of recipes/Fluent/phones/hparams/english.yaml
fluent_run: ../../Fluent/phones/results/english/1234
skip_prep: False
dev_share: 0.15  # of the training speakers, if none is dev
train_on_all: False  # a final run: dev is trained on too
calibration_from: null  # for that run, the model folder of a run with dev
speech_threshold: 0.5
credit: >-  # for the model card: what else the run learns from
    The strict head and the arbiter also learnt from
    [LibriSpeech](https://www.openslr.org/12) (Panayotov et al., 2015;
    CC BY 4.0), Carnegie Mellon University's AN4, and synthetic speech by
    Kokoro-82M (Apache-2.0). Training copies were mixed with rooms from
    itsmusician/IR-Library (MIT) and with the Blanket app's backgrounds: rain by
    alex36917, edited by Porrumentzio, and a train by SDLx (freesound.org,
    CC BY), and others that are CC0 or in the public domain.

# ############################### Augmentation ###############################
degraded_copies: 2  # of each sentence
babble_copies: 1
noise_folder: null
room_folder: null  # impulse responses
babble_folder: null  # speech, such as a subset of LibriSpeech
dictionary_prob: 0.5
planted_prob: 0.0  # the arbiter learns from mistakes, and the raters need not

# ################################### Model ##################################
backbone: facebook/wav2vec2-base-960h
copy_backbone: False  # it is only named, for a folder of a few MB
compile_backbone: True  # twice as fast on a CPU; False trains on a GPU
taps: [4, 6, 8, 10]
head_dim: 384
rater_dim: 32
raters: 4
arbiter_dim: 64
state_dropout: 0.5
dropout: 0.1

# ################################# Training #################################
number_of_epochs: 2
batch_size: 14
grad_accumulation_factor: 1
eval_batch_size: 8
num_workers: 0
lr: 0.002
rater_lr: 0.005
weight_decay: 0.1
warmup_steps: 30
ctc_only_steps: 60
ctc_weight: 1.0
phone_weight: 4.0
word_weight: 0.15
sentence_weight: 0.3
consistency_weight: 0.4
copy_weight: 0.5
cut_word_weight: 0.3
cut_word_step: 2  # every nth cut word trains the head and the raters
expert_share: 1.0
max_grad_norm: 2.0
precision: fp32  # or bf16, or on a GPU fp16
ckpt_interval_minutes: 15

# ############################ After the training ############################
ridge_penalty: 1.7
ridge_steadiness: 0.3
free_answer_asr: openai/whisper-small  # null rates no free answers
arbiter_steps: 800
# Each group's share of the words that the arbiter is shown.
arbiter_mix:
    sentence: 2.0
    word: 0.9
    fluent: 0.5
    planted_sentence: 0.01
    planted_word: 0.02
    planted_fluent: 0.02
    spoken_mistake: 0.04
    other_word: 0.2

# ################################## Wiring ##################################
# Each block can be replaced alone: see docs/training.md.

epoch_counter: !new:speechbrain.utils.epoch_loop.EpochCounter
    limit: !ref <number_of_epochs>

# The copies are the augmentation, as their states can be cached.
wav_augment: !new:speechbrain_nocasa.lobes.augment.SpeedPerturbation
    speeds: [100]

degradation: !include:../../../../hparams/shared/degradation.yaml
    noise_folder: !ref <noise_folder>
    room_folder: !ref <room_folder>
    babble_folder: !ref <babble_folder>

copiers:
    - !new:speechbrain_nocasa.corpus.copies.Copier
      name: degraded
      change: !ref <degradation[any]>
      count: !ref <degraded_copies>
      folder: !ref <copies_folder>
    - !new:speechbrain_nocasa.corpus.copies.Copier
      name: babble
      change: !ref <degradation[babble]>
      count: !ref <babble_copies>
      folder: !ref <copies_folder>

# The script builds these.
modules:
    encoder: !name:speechbrain_nocasa.models.frozen_backbone.frozen_encoder
        taps: !ref <taps>
        compiled: !ref <compile_backbone>
    scorer: !name:speechbrain_nocasa.lobes.scorers.two_head.TwoHeadNetwork
        head_dim: !ref <head_dim>
        rater_dim: !ref <rater_dim>
        raters: !ref <raters>
        arbiter_dim: !ref <arbiter_dim>
        state_dropout: !ref <state_dropout>
        dropout: !ref <dropout>

# Of word and sentence scores.
compute_cost: !name:speechbrain.nnet.losses.mse_loss

opt_class: !name:torch.optim.AdamW
    lr: !ref <lr>
    weight_decay: !ref <weight_decay>
    fused: True

lr_annealing: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lr>
    warmup_steps: !ref <warmup_steps>

lr_annealing_raters: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <rater_lr>
    warmup_steps: !ref <warmup_steps>

# The Brain adds the network, the optimizers, the schedules and the counter.
checkpointer: !new:speechbrain.utils.checkpoints.Checkpointer
    checkpoints_dir: !ref <save_folder>

train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt

# A run resumes though these change. What a path holds is compared instead.
may_change_on_resume: [
    arbiter_mix, arbiter_steps, babble_folder, backbone, calibration_from,
    copies_folder, copy_backbone, credit, data_folder,
    data_url, fluent_run, free_answer_asr, noise_folder, ridge_penalty,
    ridge_steadiness, room_folder, speaker_table, word_table,
]
may_be_null: [free_answer_asr]
