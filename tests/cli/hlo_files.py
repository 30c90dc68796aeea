"""Small HLO modules, with the standard library alone."""

OPTIMISED = """HloModule jit_f, is_scheduled=true, entry_computation_layout={(f32[2,3]{1,0:T(2,128)})->f32[2]{0}}

FileNames
1 "model.py"

%sum (a: f32[], b: f32[]) -> f32[] {
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  ROOT %add.1 = f32[]{:T(128)} add(f32[] %a, f32[] %b)
}

%fused (p: f32[2,3]) -> (f32[2,3], f32[2]) {
  %p = f32[2,3]{1,0:T(2,128)S(1)} parameter(0)
  %tanh = f32[2,3]{1,0} tanh(%p)
  %one = f32[] constant(1)
  %total = f32[2]{0} reduce(%tanh, %one), dimensions={1}, to_apply=%sum
  ROOT %both = (f32[2,3]{1,0}, /*index=1*/f32[2]{0}) tuple(%tanh, %total)
}

ENTRY %main (x: f32[2,3]) -> (f32[2], f32[6]) {
  %x = f32[2,3]{1,0} parameter(0)
  %fusion = (f32[2,3]{1,0}, f32[2]{0}) fusion(%x), kind=kLoop, calls=%fused,
      metadata={op_name="jit(f)/layer/tanh" source_file="src/model.py" source_line=7}, backend_config={"a":[1,"}"]}
  %first = f32[2,3]{1,0} get-tuple-element(%fusion), index=0
  %second = f32[2]{0} get-tuple-element(%fusion), index=1
  %copy = f32[2,3]{0,1} copy(%first), metadata={op_name="jit(f)/head/copy"}
  %bitcast = f32[6]{0} bitcast(%copy), metadata={op_name="jit(f)/head/reshape"}
  ROOT %tuple = (f32[2]{0}, f32[6]{0}) tuple(%second, %bitcast)
}
"""

CONTROL = """HloModule control
step {
  state = (s32[], f32[2,2]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  y = f32[2,2] get-tuple-element(state), index=1
  one = s32[] constant(1)
  next = s32[] add(i, one)
  m = f32[2,2] constant({ { 1, 2 }, { -3, 0.5 } })
  product = f32[2,2] dot(y, m), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT out = (s32[], f32[2,2]) tuple(next, product)
}
test {
  state = (s32[], f32[2,2]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  limit = s32[] constant(3)
  ROOT less = pred[] compare(i, limit), direction=LT
}
flip {
  p = f32[2,2] parameter(0)
  ROOT n = f32[2,2] negate(p)
}
grow {
  p = f32[2,2] parameter(0)
  ROOT e = f32[2,2] exponential(p)
}
ENTRY main {
  x = f32[2,2] parameter(0)
  zero = s32[] constant(0)
  start = (s32[], f32[2,2]) tuple(zero, x)
  loop = (s32[], f32[2,2]) while(start), condition=test, body=step
  y = f32[2,2] get-tuple-element(loop), index=1
  no = pred[] constant(false)
  chosen = f32[2,2] conditional(no, y, x), true_computation=flip, false_computation=grow
  called = f32[2,2] call(y), to_apply=flip
  ROOT out = (f32[2,2], f32[2,2]) tuple(chosen, called)
}
"""

WINDOWS = """HloModule windows
larger {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT m = f32[] maximum(a, b)
}
ENTRY main {
  x = f32[1,6,2] parameter(0)
  w = f32[3,2,4] parameter(1)
  conv = f32[1,3,4] convolution(x, w), window={size=3 stride=2 pad=0_1}, dim_labels=b0f_0io->b0f
  least = f32[] constant(-inf)
  pool = f32[1,3,2] reduce-window(x, least), window={size=1x2x1 stride=1x2x1}, to_apply=larger
  rows = s32[2] constant({4, 9})
  picked = f32[2,1,2] gather(x, rows), offset_dims={1,2}, collapsed_slice_dims={1}, start_index_map={1},
      index_vector_dim=1, slice_sizes={1,1,2}
  part = f32[1,2,1] slice(x), slice={[0:1], [1:5:2], [1:2]}
  seven = f32[] constant(7)
  padded = f32[1,4,1] pad(part, seven), padding=0_0x1_0_1x0_0
  ROOT out = (f32[1,3,4], f32[1,3,2], f32[2,1,2], f32[1,4,1]) tuple(conv, pool, picked, padded)
}
"""


LIBRARIES = """HloModule libraries
flip {
  p = f32[2,3] parameter(0)
  ROOT n = f32[2,3] negate(p)
}
ENTRY main {
  x = f32[2,3] parameter(0)
  w = f32[4,3] parameter(1)
  start = ((f32[2,3]), f32[2,3], s32[]) async-start(x), calls=flip
  done = f32[2,3] async-done(start)
  gemm = (f32[2,4], s8[64]) custom-call(x, w), custom_call_target="__cublas$gemm",
      backend_config={"gemm_backend_config":{"alpha_real":2,"beta":0,"epilogue":"DEFAULT","dot_dimension_numbers":
      {"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["1"],"lhs_batch_dimensions":[]}}}
  y = f32[2,4] get-tuple-element(gemm), index=0
  cutting = ((f32[2,4]), f32[1,4], s32[]) slice-start(y), slice={[0:1], [0:4]}
  cut = f32[1,4] slice-done(cutting)
  best = (f32[2,2], s32[2,2]) custom-call(y), custom_call_target="TopK"
  top = f32[2,2] get-tuple-element(best), index=0
  ROOT out = (f32[2,3], f32[1,4], f32[2,2]) tuple(done, cut, top)
}
"""

CUDNN = """HloModule convolutions
ENTRY main {
  x = f32[1,4,4,2] parameter(0)
  w = f32[3,2,2,2] parameter(1)
  conv = (f32[1,2,2,3], u8[0]) custom-call(x, w), window={size=2x2 stride=2x2}, dim_labels=b01f_o01i->b01f,
      custom_call_target="__cudnn$convForward",
      backend_config="{ \\"cudnn_conv_backend_config\\" : { \\"conv_result_scale\\" : 1 } }"
  ROOT y = f32[1,2,2,3] get-tuple-element(conv), index=0
}
"""

COLLECTIVES = """HloModule collectives
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
ENTRY main {
  x = f32[2,3] parameter(0)
  start = (f32[2,3], f32[8,3]) all-gather-start(x), dimensions={0}, replica_groups={{0,1,2,3}}
  all = f32[8,3] all-gather-done(start)
  part = f32[2,3] reduce-scatter(all), dimensions={0}, replica_groups={{0,1,2,3}}, to_apply=sum
  ROOT moved = f32[2,3] collective-permute(part), source_target_pairs={{0,1},{1,0}}
}
"""


def fuzz_targets(_folder):
    return [("model.hlo", [text.encode() for text in (OPTIMISED, CONTROL, WINDOWS, LIBRARIES, CUDNN, COLLECTIVES)], "")]
