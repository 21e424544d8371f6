<root BTCPP_format="4">
  <BehaviorTree ID="Spray">
    <ReactiveSequence>
      <Condition ID="IsCalm"/>
      <Finally>
        <SprayField/>
        <FoldBoom/>
      </Finally>
    </ReactiveSequence>
  </BehaviorTree>
</root>
