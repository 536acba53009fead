/** Everyday words that mean nothing to Brok. None is taken for a name, unless something is called just that. */
export const PLAIN_WORDS = `a an the this that these those it its they them their we us our ours i me my you your he she one ones some any all each every
  no not none nor and or but so if then than as at by for from in into of off on onto out over to up with within around about after during until since between
  through across against behind under per via is are was were be been being am do does did done have has had will would shall should can could may might must
  what which who whom whose when where why how there here now just only still yet ever never also too very really quite pretty much many more most less least
  while because though although whether either both few several couple half twice once again almost maybe perhaps always often sometimes instead rather else away
  lot bit kind sort please pls plz thanks thank hey hi hello yo ok okay well um uh hmm lol btw ugh oh ah wow yes yeah nope quick question brok forge dude man mate
  get got gotten give gave go goes going gone went make made let look see seen saw say said tell told think thought want need like take took put keep kept come came
  show help mind wonder curious sure guy guys folks team ourselves myself itself anyone anybody someone somebody everyone somewhere anywhere everywhere
  damn darn heck hell earth stupid bloody whole entire exactly actually even already anyway anymore such same other another own
  new newest latest last recent most old older oldest previous next first second third big bigger biggest small main top good better best bad worst high higher highest
  low lower lowest long longer short right left sudden poor little huge real general particular specific various rest stuff thing something anything nothing everything way
  agent bot assistant prompt dataset profile metric provider model version build candidate project setup service app endpoint item answer output response request
  platform stack estate board workspace org company product code config setting call reply traffic load log alert page pager ticket fix case example sample
  today tonight yesterday morning afternoon evening night nightly overnight day daily week weekly month year hour minute time moment lately currently far weekend
  rise rose jump spike climb increase decrease drop grow grew fall fell double triple creep shoot shot balloon skyrocket soar surge roof end start turn run ran work use
  people user users prod production ci gate check suite set data board list point part side place line level number rate total average trend amount
  throw threw find found feel felt seem sound hear heard try hit move bring brought send sent read write look leave hold stand sit pass happen finish return exist
  ask mean matter mention notice spot catch caught land stay remain become became begin began handle care hope guess bet swear suppose appear act behave
  fine great nice rough odd weird strange normal usual clear plain simple easy hard full free early late soon ahead back down overall brief important serious major minor
  lead meeting standup middle bottom head hand eye face record history past future present subject topic area idea plan deal sense fact truth lately
  retry limit two three four five ten pure total rank order piece part thread large larger largest quickly spare cool solid legit proper fresh above below usage enough given ago newer`
