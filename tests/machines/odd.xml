<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x000000ff" complete_cpuset="0x000000ff" nodeset="0x0000120a" complete_nodeset="0x0000120a" gp_index="20" allowed_cpuset="0x00000077" allowed_nodeset="0x00001202">
    <object type="Package" os_index="0" cpuset="0x00000055" complete_cpuset="0x00000055" nodeset="0x00000202" complete_nodeset="0x00000202" gp_index="9">
      <object type="NUMANode" os_index="1" cpuset="0x00000055" complete_cpuset="0x00000055" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="1" subtype="GPUMemory" local_memory="1073741824"/>
      <object type="NUMANode" os_index="9" cpuset="0x00000055" complete_cpuset="0x00000055" nodeset="0x00000200" complete_nodeset="0x00000200" gp_index="2" local_memory="1073741824"/>
      <object type="Core" os_index="0" cpuset="0x00000011" complete_cpuset="0x00000011" nodeset="0x00000202" complete_nodeset="0x00000202" gp_index="5">
        <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000202" complete_nodeset="0x00000202" gp_index="3"/>
        <object type="PU" os_index="4" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000202" complete_nodeset="0x00000202" gp_index="4"/>
      </object>
      <object type="Core" os_index="1" cpuset="0x00000044" complete_cpuset="0x00000044" nodeset="0x00000202" complete_nodeset="0x00000202" gp_index="8">
        <object type="PU" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000202" complete_nodeset="0x00000202" gp_index="6"/>
        <object type="PU" os_index="6" cpuset="0x00000040" complete_cpuset="0x00000040" nodeset="0x00000202" complete_nodeset="0x00000202" gp_index="7"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x000000aa" complete_cpuset="0x000000aa" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="17">
      <object type="NUMANode" os_index="3" cpuset="0x000000aa" complete_cpuset="0x000000aa" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="10" local_memory="1073741824"/>
      <object type="Core" os_index="0" cpuset="0x00000022" complete_cpuset="0x00000022" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="13">
        <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="11"/>
        <object type="PU" os_index="5" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="12"/>
      </object>
      <object type="Core" os_index="1" cpuset="0x00000088" complete_cpuset="0x00000088" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="16">
        <object type="PU" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="14"/>
        <object type="PU" os_index="7" cpuset="0x00000080" complete_cpuset="0x00000080" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="15"/>
      </object>
    </object>
    <object type="Group" cpuset="0x00000000" complete_cpuset="0x00000000" nodeset="0x00001000" complete_nodeset="0x00001000" gp_index="19" kind="1001" subkind="0">
      <object type="NUMANode" os_index="12" cpuset="0x00000000" complete_cpuset="0x00000000" nodeset="0x00001000" complete_nodeset="0x00001000" gp_index="18" local_memory="1073741824"/>
    </object>
  </object>
  <distances2 type="NUMANode" nbobjs="4" kind="5" name="NUMALatency" indexing="os">
    <indexes length="9">9 1 3 12 </indexes>
    <u64values length="48">10 80 31 50 80 10 80 80 32 80 10 50 50 80 50 10 </u64values>
  </distances2>
</topology>
