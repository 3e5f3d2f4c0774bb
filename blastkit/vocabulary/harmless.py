"""Words that are known to be harmless. What is not here is left over for a person to review.

Each entry is a whole header, cell or line; case, spacing and punctuation are ignored.
"""

#: What begins a line that only says who wrote or checked the file.
SIGNATURES = "checked by|prepared by|approved by|signed|signature"
#: Headers that describe the seismograph. They are harmless only where it gave a reading.
INSTRUMENT = "instrument|instrument type|model|calibration date|calibration due|battery|sample rate"
#: Headers that are harmless only over a yes or a no.
QUESTIONS = "complaint|complaints"
ANSWERS = "yes|no|y|n|none|nil"
#: Headers of columns that only say who, when, where or with what.
LABELS = (
    f"{SIGNATURES}|operator|monitored by|recorded by|entered by|fired by"
    "|initials|technician|engineer|supervisor|manager|author|blaster|shotfirer"
    "|blaster in charge|driller|contractor|client|company|customer|project|user name"
    f"|{QUESTIONS}|owner|occupant|resident|contact|phone|telephone|tel|mobile|email|postcode|zip|address"
    "|location|place|blast location|shot location|area|town|county"
    "|permit no|licence no|license no|job|job no|report no|order no|ref|id|event id|event no"
    "|no|row|sl no|s no|sr no|index|item|unnamed 0|fid|objectid"
    "|day|weekday|week|month|quarter|year|period|shift"
    "|weather|weather conditions|sky|cloud|cloud cover|wind|rain|rainfall|humidity"
    f"|{INSTRUMENT}"
    "|record time|time of peak|acceleration|peak acceleration|displacement|peak displacement"
    "|tonnes|tons|tonnage|volume|elevation|rl|bench rl|z|utm|utm zone"
    "|stemming type|stemming material|stemming size|cartridge diameter|primer|booster|cost|cost "
    "per m3|cost per yd3"
)
#: Remarks that say only that nothing is the matter.
REMARKS = (
    "ok|okay|all ok|good|all good|fine|normal|routine|pass|passed|complies|compliant"
    "|within limit|within limits|no issues|no problems|no complaint|no complaints|no comment"
    "|no comments|good blast|good shot|production|production blast|production shot"
)
#: Headings over several columns that leave those columns' meaning as it is.
HEADINGS = (
    "input|inputs|output|outputs|design|blast design|blast details|shot details|blast data"
    "|details|measured|actual|measurements|readings|results|monitoring|monitoring results"
    "|seismograph readings|geometry|explosives|coordinates|position|general"
    "|parameter value|parameter value unit|item value|item value unit"
)
#: Words that, before a quantity, make its column no measurement.
FORECASTS = "predicted|forecast|expected"
#: Units, beyond those that blastkit converts, in which no reading, limit or length is given.
OTHER_UNITS = "s|sec|ms|min|hr|volts|m3|bcm|yd3|cy|tons|kg/t|lb/ton|t/kg|ms/m|m/s2|mm/s2|usd|eur"
#: A pattern for the names of an export's lines that describe the instrument and its set-up.
EXPORT_SETTINGS = (
    r"channel|(usb)?sensorsupport|(pre|post)?trigger(length|source)?|(geo|mic)triggerlevel"
    r"|(geo|mic)range|microphone|recordstopmode|autostoptime|setup|(pcsw)?version|file(name)?"
    r"|battery(level)?|(dateof|unit)?calibration|longitude|latitude|titlenote\d|jobnumber"
    r"|waveformdatachannels|frequencyzerocrossing|peakvectorsumtime(sum)?"
    r"|(tran|vert|long|micl?)(timeofpeak|peakacceleration|peakdisplacement|ppvponderated|ppvdb"
    r"|testfreq|testratio|testamplitude)"
)
#: A pattern for names that are plainly of a place, such as "Hill Farm", "House 2" or "S1".
PLACE_NAMES = (
    r"(.* )?(farm|farmhouse|house|home|residence|cottages?|bungalow|lodge|hall|barn|mill|school"
    r"|church|chapel|hospital|office|shop|factory|village|estate|bridge|well|tower|gate|boundary"
    r"|pipeline|road|rd|lane|street|st|station|point|monitor|location|north|south|east|west)"
    r"( ?#?\d+)?|(s|m|p|mp|st|stn|loc) ?\d+"
)
#: A pattern for what an export says set it off, where that was the ground or the air.
TRIGGERS = r"(tran|vert|long|geo|micl?)\b.*|"
