<!-- Try ever harsher resets. Memory is right here: a reactive node would start the soft reset again
     in the middle of the hard one. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Reset">
    <Fallback>
      <Action ID="SoftReset"/>
      <Action ID="HardReset"/>
      <Action ID="FactoryReset"/>
    </Fallback>
  </BehaviorTree>
</root>
