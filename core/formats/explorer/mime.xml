<mime-type type="application/x-model-explorer+json">
  <comment>Model Explorer graph</comment>
  <sub-class-of type="application/json"/>
  <magic><match type="string" offset="0:2048" value="&quot;outputsMetadata&quot;"/></magic>
</mime-type>
