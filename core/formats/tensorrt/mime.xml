<mime-type type="application/x-tensorrt-layers+json">
  <comment>Layers of a TensorRT engine</comment>
  <sub-class-of type="application/json"/>
  <glob pattern="*.engine.graph.json"/>
  <magic><match type="string" offset="0:512" value="&quot;LayerType&quot;"/></magic>
</mime-type>
