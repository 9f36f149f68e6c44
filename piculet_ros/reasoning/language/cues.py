"""The wordings that tell what a question is about, as patterns over normalised text."""

from piculet_ros.reasoning.language.places import US, side_pattern
from piculet_ros.reasoning.language.query import Topic
from piculet_ros.reasoning.language.words import PICTURE

HOW_TO_ANSWER = (
    r"(?:please )?(?:just |only )?(?:answer|reply|respond)(?: the question)?(?: (?:only|just))?"
    r"(?: (?:with|in|using|as))?(?: only| just)?(?: an?)?(?: (?:single|one|short|simple))? "
    r"['\"]?(?:yes['\"]? ?(?:or|/) ?['\"]?no|word|number|digit|integer|numeral|briefly|phrase)"
    r"(?: or (?:a )?(?:phrase|number))?(?: only)?"
    r"|yes ?(?:or|/) ?no|true or false|or not|(?:in )?(?:one|a single|a) word(?: only| answer)?$"
    r"|in one word|be brief|briefly|(?:just|only) (?:the|a) number|(?:as a )?number only"
    r"|(?:thanks|thank you)(?: (?:in advance|a lot|(?:so|very) much))?|give or take"
)
VIEWPOINT = (
    r"(?:look(?:ing)?|peering) (?:at|down|along|over) the (?:road|street|traffic)(?: ahead)?"
    r"|(?<!\bi )(?<!\bwe )(?:from|by) (?:the|this|my|our|your) (?:ego )?(?:car|vehicle|driver)"
    r"(?:'s \w+)?(?= *[?.,]| *$)"
    r"|(?:the|this) (?:car|vehicle|driver)'s (?=surroundings|view|camera|dashcam|field|vicinity)"
    r"|(?:(?<=can )|(?<=could )|(?<=does )|(?<=would ))one(?= (?:see|find|spot|notice|make|count))"
    r"|any(?:one|body)(?= (?:see|spot|notice) an?y? )"
    r"|(?:the|a) (?:driver|viewer|observer)(?= (?:see|spot|notice|make|count|look))"
    r"|(?:the |my |our |your )?(?:(?:driver|car|vehicle|camera)'s )?(?:point of view|perspective"
    r"|viewpoint|standpoint|vantage point)"
    r"|(?:in|among(?:st)?|amid) (?:the|this) traffic(?= *[?.,]| *$)"
    rf"|in the (?:vicinity|area|surroundings) of {US}|so far|as far as you can \w+"
    r"|(?:at|as of) (?:this|the) (?:point(?: in time)?|instant|minute|second)"
    r"|this (?:instant|second)|(?:come|came) across|across the (?:\w+ )?(?:scene|image|picture)"
    r"|at least(?= an? (?!dozen|hundred))|(?:are we|am i) dealing with"
    r"|(?:among|(?:one|any) of) the (?:objects|things|road users|vehicles)"
    r"(?=,| (?:\w+ )?an? | you )"
    r"|(?:take|have) a (?:close |good |careful )?look|pay attention to the (?:image|picture|scene)"
    r"|anything(?= (?:here|in th\w+ \w+) an? )"
    r"|anything (?:that is|(?:that looks )?like|resembling)"
)
"""Who looks, and from where. It narrows nothing."""
_MANOEUVRE = (
    r"(?:go|turn|proceed|overtake|pass|merge|change|switch|stop|brake|slow|cross|continue|pull"
    r"|yield|reverse|keep|drive|move|back|accelerate|speed|swerve|steer|park|enter|exit|carry|wait"
    r"|set off|give way|squeeze|get (?:past|through|by|over|in)|(?:make|take|do) (?:an?|the|this))"
)
_LEARN = (
    r"see|spot|find|notice|observe|detect|identify|make out|count|read|ask|know|tell|say|check"
    r"|confirm|expect|assume|conclude|trouble|bother|have|get (?:an?|the)"
)
_MAY = "can|may|must|could|shall|should"
GO_AHEAD = (
    rf"(?:^|(?<=[,.?!;] ))(?:{_MAY}) (?:not )?(?:i|we)(?! (?:\w+ )?(?:{_LEARN})\b)"
    rf"|(?:{_MAY}|do) (?:i|we) (?:have to |need to )?{_MANOEUVRE}"
    rf"|^should (?:the ego|my|our) (?:car|vehicle) {_MANOEUVRE}"
    rf"|(?:i|we|it) (?:\w+ ){{0,2}}(?:allowed|able|free|legal|possible|wise) to {_MANOEUVRE}"
    r"|(?:safe|good|idea|turn|alright|all right|room|space|time|gap) (?:enough )?(?:for \w+ )?"
    rf"to {_MANOEUVRE}"
    rf"|(?:ok|okay|alright|all right|fine|clear) (?:if (?:i|we)|for (?:me|us) to) {_MANOEUVRE}"
    r"|(?:i|we) have (?:the )?(?:right of way|priority)|go or stop|stop or go"
    r"|(?:coast|lane|road|way|path|junction|intersection|it|all|am i|are we) (?:\w+ ){0,3}"
    r"clear(?= +(?:ahead|behind|now|yet|on|to|for)\b|\W*$)"
)
"""Asks for leave to make a manoeuvre, whatever else the question names."""
ADVICE = (
    r"safe(?:ly|ty)?|unsafe|hazard(?:s(?! on)|ous)?(?! lights?)|danger(?:s|ous)?|risk[sy]?|threats?"
    r"|watch(?: out)?|look out|careful|caution"
    r"|pay attention|aware of|worr(?:y|ied)|concerned|important objects"
    r"|(?:what|how) should (?:i|we|the ego)|what (?:do|must|shall) (?:i|we) do|what to do|advice"
    r"|(?:ok|okay|clear|fine) to \w+"
)
DESCRIPTION = (
    r"describe|description|summari[sz]e|summary|caption|overview|list|elaborate"
    r"|what (?:do|can) (?:you|we|i) see|what is (?:happening|going on|there|around|visible)"
    r"|what is (?:in|on|to) (?:the|this|my|our|front|view)|what is (?:ahead|behind)"
    r"|(?:what|which) (?:objects|things|road users|vehicles)|tell me about|anything"
    r"|(?:walk|talk|take) me through|what have we got|what is the scene|run ?down"
    r"|explain the (?:scene|image|picture|view|situation)|the (?:\w+ )?situation"
    r"|what (?:you (?:can )?see|can be seen|is out there|(?:am i|are we) (?:looking at|seeing))"
    r"|what does th\w+ (?:camera|image|picture|photo|frame) (?:show|see)"
)
COUNT = (
    r"how many|(?:the |a )?(?:number(?! \d)|count|quantity|tally|amount)(?: of)?|total of"
    r"|(?:add|sum|total) up"
)
EITHER_SIDE = (
    rf"{side_pattern('(?:left|right)')}(?: of (?:the|this) \w+)?,? ?(?:or|/|versus|vs\.?) ?"
    rf"(?:is it |more )?{side_pattern('(?:left|right)')}"
    r"(?: of (?:the )?(?:\w+ )?(?:center|middle))?"
    rf"|(?:which|what) (?:side|half|hand)(?: of (?:(?:the|this) (?:road|street)|{US}))?"
    r"|the side(?= (?:on|that|which|where|the)\b)"
)
PLACE = (
    r"where(?:abouts)?|(?:position|location)(?: of|(?=\W*$))|^\W*(?:please )?locate"
    r"|in wh\w+ direction(?!.*ing\b)"
    rf"|(?:ahead|in front)(?: of {US})? or behind(?: {US})?"
)
DISTANCE = (
    r"how (?:far|close|near|distant|many (?:met(?:er|re)s|feet|yards))"
    r"|(?<!in the )distance"
    r"|(?:how (?:big|large|much) (?:is the )?)?(?:gap|range|room|space|headway)"
    r"(?= (?:is there |do (?:i|we) have )?(?:to (?:the|that)|between))"
)
COLLISION = (
    r"time to (?:collision|impact)|ttc"
    r"|how (?:long|many seconds|much time) (?:until|till?|before|to(?= (?:hit|reach|impact|coll)))"
    r"|(?:how soon|when) (?:will|would|do) (?:i|we)(?= (?:hit|reach|collide))"
)
NO_NARROWING = (
    r"at all|any (?:signs?|trace) of|(?:road|street|driving|traffic) (?=scene|scenario|view)"
    r"|other(?= +[?.]| *$)|(?:sets?|pair) of"
)
ON_THE_ROAD = (
    r"(?:on|in|along|down|sharing) (?:the|this) (?:road(?:way)?|street|(?:high|motor|free)way)"
)
"""It goes without saying of a vehicle, but not of a person."""
EXCLUSION = r"not|except|apart from|aside from|other than|besides|excluding|ignor(?:e|ing)|outside"
PRESENCE = (
    rf"visibl[ey]|present|t?here|seen|show(?:s|n)?|appear\w*|detect\w*|around|nearby|exists?|view"
    rf"|sight|scene|{PICTURE}|anywhere|depicted|pictured|captured|included|observable|noticeable"
)
"""After `is the bus`, only these ask whether it is there."""
ATTRIBUTE = (
    r"(?:with|has|have|holds?|shows?|showing) an?|look(?:s|ing) (?:at|into|for|around|up|out)"
    r"|(?:sees?|seeing|notices?) (?:us|me)|in (?:a|the) field(?! of)|inside(?=\W*$)|on (?:an?|its)"
)
"""After a noun these say something of it, even in words that are otherwise filler."""
LIMIT = (
    r"speed (?:limit|restriction)s?(?: signs?)?|(?:max(?:imum)?|top|legal|permitted|allowed|posted"
    r"|highest)(?: \w+)? speed|(?:^|the |posted |legal |current |what |which )limit"
    r"|speed signs?|limit signs?"
    r"|(?<=\d )(?:(?:mph|km/?h|kph) )?(?:zone|limit)|how many (?:km/?h|kph|mph)"
    r"|fastest(?= (?:that )?(?:i|we) )"
    r"|(?:how fast|what speed(?! limit))(?=.*\b(?:allowed|permitted"
    r"|legal(?:ly)?|sign|posted|may|can|must|exceed|limit\w*)\b)"
)
ABOUT_TEXT = (
    r"text|words?|writ(?:ten|ing)|says?|reads?|letters?|spel[lt]\w*|signs?|logo|brand|named?|plate"
    r"|label|printed|billboard|shop|store|code|translat\w+|number|question in the"
)
READ = (
    r"what (?:text|words?|writing)|what is written|what (?:does|do) .* (?:say|read)"
    r"|what is on th\w+ (?:\w+ )?(?:sign|billboard|plate)"
    r"|^(?:please |can you |could you )?read"
)
WH = r"what|which|who|whose|why|when|where|how|explain|describe|name"
ASKS_WHETHER = (
    r"^\W*(?:is|are|am|was|were|do|does|did|can|could|will|would|should|has|have|may|must|any)\b"
    r"|\b(?:if|whether)\b|[,.:;] *(?:is|are|do|does|can|has|have)\b"
)

# Words that add nothing once the topic is known.
TOPIC_FILLER = {
    Topic.COUNT: "all every each surround surrounding",
    Topic.SIDE: """
        where side stand stands standing relative position location toward towards more way
        direction place put relation respect compared
    """,
    Topic.PLACE: "where relative position location whereabouts relation respect compared",
    Topic.DISTANCE: """
        away far close distance estimate estimated meters metres roughly approximately between ego
        car vehicle off following feet yards
    """,
    Topic.COLLISION: "until before long seconds many hit reach collision collide impact ttc ego",
    Topic.LIGHT: """
        color colors status phase aspect lit illuminated glowing shining active signaling
        signalling indicating indication displaying set lamp bulb name turned changed read reading
        says all still already hue lane intersection junction facing giving gives burning
        doing switched gone went go overhead turn happening
    """,
    Topic.LIMIT: """
        sign signs road street stretch section posted number value read reads says written km h
        kmh kph mph per hour kilometers kilometres miles unit units applies apply applicable force
        effect allowed permitted allow allows permit permits legal legally go drive driving travel
        traffic indicated indicates specified stated listed marked signposted signed printed limit
        maximum max speed fast figure set zone under obey follow imposed enforced
        must not exceed round circular circle highway motorway freeway along bit stick keep last
        latest recent recently passed location place point
    """,
}
