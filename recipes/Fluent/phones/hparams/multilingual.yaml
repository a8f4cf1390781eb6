# ############################################################################
# A phone head for languages that are spelled as they sound.
# README.md explains each key.
# ############################################################################

seed: 1234
output_folder: !ref results/multilingual/<seed>
save_folder: !ref <output_folder>/save
cache_folder: !ref <output_folder>/cache  # null caches nothing
copies_folder: !ref <output_folder>/copies

# ################################### Data ###################################
data_folder: common_voice  # with a folder for each language code
tables: []  # of other fluent speech, with a language column
most_clips: 1000  # from each language
dev_share: 0.0  # of the other languages' speakers
dev_languages: [Finnish, Odia, Turkish]  # never trained on

# Those that data_folder has are read.
languages:
    - {name: Catalan, code: ca, epitran: cat-Latn}
    - {name: Czech, code: cs, epitran: ces-Latn}
    - {name: Welsh, code: cy, epitran: cym-Latn}
    - {name: German, code: de, epitran: deu-Latn}
    - {name: Esperanto, code: eo, epitran: epo-Latn}
    - {name: Spanish, code: es, epitran: spa-Latn}
    - {name: Estonian, code: et, epitran: est-Latn}
    - {name: Finnish, code: fi, epitran: fin-Latn}
    - {name: Hindi, code: hi, epitran: hin-Deva}
    - {name: Hungarian, code: hu, epitran: hun-Latn}
    - {name: Italian, code: it, epitran: ita-Latn}
    - {name: Georgian, code: ka, epitran: kat-Geor}
    - {name: Kyrgyz, code: ky, epitran: kir-Cyrl}
    - {name: Luganda, code: lg, epitran: lug-Latn}
    - {name: Lithuanian, code: lt, epitran: lit-Latn}
    - {name: Latvian, code: lv, epitran: lav-Latn}
    - {name: Maltese, code: mt, epitran: mlt-Latn}
    - {name: Dutch, code: nl, epitran: nld-Latn}
    - {name: Odia, code: or, epitran: ori-Orya}
    - {name: Punjabi, code: pa-IN, epitran: pan-Guru}
    - {name: Polish, code: pl, epitran: pol-Latn}
    - {name: Romanian, code: ro, epitran: ron-Latn}
    - {name: Russian, code: ru, epitran: rus-Cyrl}
    - {name: Kinyarwanda, code: rw, epitran: kin-Latn}
    - {name: Slovene, code: sl, epitran: slv-Latn}
    - {name: Swedish, code: sv-SE, epitran: swe-Latn}
    - {name: Turkish, code: tr, epitran: tur-Latn}

# Those that the model will score. It need not have heard them.
offered:
    - name: Malay
      code: ms
      epitran: msa-Latn
      merges: {ə: e, z: s, x: h, v: f}  # e is written for both vowels
      variants:
          - [" a$", " e"]  # the south's final vowel
          - ['i( [^aeiou]+)$', 'e\1']  # lower in a closed last syllable
          - ['u( [^aeiou]+)$', 'o\1']
          - [" [rkh]$", ""]  # silent, or a glottal stop
    - name: Indonesian
      code: id
      epitran: ind-Latn
      merges: {e: ə, z: s, x: h}
      variants:
          - [" [kh]$", ""]
          - [" a i$", " a j"]
          - [" a u$", " a w"]
    - name: Tamil
      code: ta
      epitran: tam-Taml
      # Its stops are voiced, or soften, between vowels and after nasals.
      merges: {s: tʃ, dʒ: tʃ, h: k, x: k, ɲ: n, ŋ: n, ə: a}
      variants:
          - ["(?<= )a j", "e"]  # short after the first syllable
          - ["^e", "j e"]
          - ["^o", "v o"]
          - ["(?<=[aeiou]) t (?=[aeiou])", " r "]  # a flap
          - ["n r", "n t r"]

skip_prep: False
speech_threshold: 0.5
credit: >-
    [Mozilla Common Voice](https://commonvoice.mozilla.org) (CC0).

# ############################### Augmentation ###############################
degraded_copies: 0.0  # of each clip, on average
childlike_copies: 0.5
noise_folder: null
room_folder: null  # impulse responses
babble_folder: null  # speech, such as a subset of LibriSpeech

# ################################### Model ##################################
backbone: facebook/wav2vec2-base-960h
copy_backbone: False  # it is only named, for a folder of a few MB
compile_backbone: True  # twice as fast on a CPU; False trains on a GPU
taps: [4, 6, 8, 10]
head_taps: 3
head_dim: 256
state_dropout: 0.4
dropout: 0.2

# ################################# Training #################################
number_of_epochs: 5
batch_size: 16
grad_accumulation_factor: 1
eval_batch_size: 16
num_workers: 0
lr: 0.002
weight_decay: 0.05
warmup_steps: 30
first_variant_steps: 120
false_alarms: 0.02
max_grad_norm: 2.0
precision: fp32  # or bf16, or on a GPU fp16
ckpt_interval_minutes: 15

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

# The fluency paper's AugA.
childlike: !new:speechbrain_nocasa.fluency.augmentation.ChildlikeVoice
    vtln_factors: [1.2, 1.1]
    pitches: [150, 250]
    formant_shifts: [1.0, 1.1]
    band: [100, 7000]
    speed: 0.8

copiers:
    - !new:speechbrain_nocasa.corpus.copies.Copier
      name: degraded
      change: !ref <degradation[any]>
      count: !ref <degraded_copies>
      folder: !ref <copies_folder>
    - !new:speechbrain_nocasa.corpus.copies.Copier
      name: childlike
      change: !ref <childlike>
      count: !ref <childlike_copies>
      folder: !ref <copies_folder>

phones: !new:speechbrain_nocasa.text.phone_sets.CommonPhones
    languages: !ref <languages>
    offered: !ref <offered>

corpora: !name:fluent_prepare.read_corpora
    common_voice: !ref <data_folder>
    languages: !ref <languages>
    tables: !ref <tables>

selection: !new:fluent_prepare.Selection
    most_clips: !ref <most_clips>
    dev_share: !ref <dev_share>
    seed: !ref <seed>
    dev_languages: !ref <dev_languages>

# The script builds these.
modules:
    encoder: !name:speechbrain_nocasa.models.frozen_backbone.frozen_encoder
        taps: !ref <taps>
        compiled: !ref <compile_backbone>
    recognizer: !name:speechbrain_nocasa.lobes.phone_recognizer.PhoneRecognizer
        hears_stress: False
        head_taps: !ref <head_taps>
        width: !ref <head_dim>
        state_dropout: !ref <state_dropout>
        dropout: !ref <dropout>

compute_cost: !name:speechbrain.nnet.losses.ctc_loss
    blank_index: 0

opt_class: !name:torch.optim.AdamW
    lr: !ref <lr>
    weight_decay: !ref <weight_decay>
    fused: True

lr_annealing: !new:speechbrain_nocasa.brains.schedules.WarmupThenDecay
    peak: !ref <lr>
    warmup_steps: !ref <warmup_steps>

# The Brain adds the network, the optimizers, the schedules and the counter.
checkpointer: !new:speechbrain.utils.checkpoints.Checkpointer
    checkpoints_dir: !ref <save_folder>

train_logger: !new:speechbrain.utils.train_logger.FileTrainLogger
    save_file: !ref <output_folder>/train_log.txt

# A run resumes though these change. What a path holds is compared instead.
may_change_on_resume: [
    babble_folder, backbone, copies_folder, copy_backbone,
    credit, data_folder, false_alarms, noise_folder, room_folder, tables,
    offered,
]
